// The product of softplus(x) with x as it was one step before.
func.func @echo(%x: tensor<?xf64>) -> tensor<f64> {
  %loud = signal.softplus %x : tensor<?xf64>
  %late = signal.delay %x by 1 : tensor<?xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.dot ins(%loud, %late : tensor<?xf64>, tensor<?xf64>)
                    outs(%zero : tensor<f64>) -> tensor<f64>
  return %sum : tensor<f64>
}
