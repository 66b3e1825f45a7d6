// The mean squared error of tanh(x w + b) against y, for any number of examples.
func.func @main(%w: tensor<2xf64>, %b: f64, %x: tensor<?x2xf64>, %y: tensor<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x2xf64>
  %bias = tensor.splat %b[%n] : tensor<?xf64>
  %z = linalg.matvec ins(%x, %w : tensor<?x2xf64>, tensor<2xf64>)
                     outs(%bias : tensor<?xf64>) -> tensor<?xf64>
  %prediction = math.tanh %z : tensor<?xf64>
  %error = arith.subf %prediction, %y : tensor<?xf64>

  %zero = arith.constant dense<0.0> : tensor<f64>
  %squares = linalg.dot ins(%error, %error : tensor<?xf64>, tensor<?xf64>)
                        outs(%zero : tensor<f64>) -> tensor<f64>
  %sum = tensor.extract %squares[] : tensor<f64>
  %count = arith.index_cast %n : index to i64
  %divisor = arith.sitofp %count : i64 to f64
  %mean = arith.divf %sum, %divisor : f64
  return %mean : f64
}
