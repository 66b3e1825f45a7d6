// Slopes are right where a square of the argument is out of range.
// RUN: %expect %s

// EXPECT: grad (1e-200, 1e-200, 1e-200) == 0.5, -0.5, pi / 4
// EXPECT: grad (3e200, 4e200, 1e200) == 4 / 25, -3 / 25, arctan(0.75)
func.func @angle(%y: f64, %x: f64, %scale: f64) -> f64 {
  %angle = math.atan2 %y, %x : f64
  %scaled = arith.mulf %angle, %scale : f64
  return %scaled : f64
}

// EXPECT: grad:wrt=0,1 (-1e200, 1e200, 1e200) == 1, 1
func.func @areas(%a: f64, %b: f64, %scale: f64) -> f64 {
  %asinh = math.asinh %a : f64
  %acosh = math.acosh %b : f64
  %sum = arith.addf %asinh, %acosh : f64
  %scaled = arith.mulf %sum, %scale : f64
  return %scaled : f64
}

// EXPECT: vjp ([5, 6, 7], 1, [1, 10]) == [5, 6], [1, 10, 0]
// RUN: not tensor-run %s --derive="function=strided mode=vjp" --input=[5,6,7] --input=0 --input=[1,10] 2>&1 \
// RUN:   | grep "extremes.mlir:.*: error: reverse mode cannot pass through a slice whose stride is zero"
func.func @strided(%x: tensor<3xf64>, %stride: index) -> tensor<2xf64> {
  %y = tensor.extract_slice %x[0] [2] [%stride] : tensor<3xf64> to tensor<2xf64>
  return %y : tensor<2xf64>
}

// More ties than the largest `f16`.
// EXPECT: grad (zeros(2**16, float16)) == full(2**16, 2**-16)
func.func @many_ties(%x: tensor<?xf16>) -> tensor<f16> {
  %lowest = arith.constant dense<0xFC00> : tensor<f16>
  %top = linalg.reduce {arith.maximumf} ins(%x : tensor<?xf16>) outs(%lowest : tensor<f16>) dimensions = [0]
  return %top : tensor<f16>
}

// EXPECT: jvp ([[1]], zeros(2**16, int), [[1]]) == ones((2**16, 1)), full((2**16, 1), 2**-16)
func.func @many_repeats(%table: tensor<1x1xf16>, %ids: tensor<?xi64>) -> tensor<?x1xf16> {
  %rows = tad.embedding %table[%ids] {scale_grad_by_freq} : tensor<1x1xf16>, tensor<?xi64> -> tensor<?x1xf16>
  return %rows : tensor<?x1xf16>
}

// In `f16`, 4096 - 1 is 4096.
// EXPECT: grad:wrt=0 (-1, 4096) == -4096
func.func @high_power(%x: f16, %p: f16) -> f16 {
  %y = math.powf %x, %p : f16
  return %y : f16
}
