func.func @rounding() -> tensor<14xf64> {
  %tie = arith.constant -2.5 : f64
  %small = arith.constant -0.25 : f64
  %zero = arith.constant 0.0 : f64
  %0 = math.absf %tie : f64
  %1 = math.absf %small : f64
  %2 = math.ceil %tie : f64
  %3 = math.ceil %small : f64
  %4 = math.floor %tie : f64
  %5 = math.floor %small : f64
  %6 = math.round %tie : f64
  %7 = math.round %small : f64
  %8 = math.roundeven %tie : f64
  %9 = math.roundeven %small : f64
  %10 = math.trunc %tie : f64
  %11 = math.trunc %small : f64
  %12 = math.copysign %tie, %zero : f64
  %13 = math.copysign %zero, %small : f64
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13 : tensor<14xf64>
  return %all : tensor<14xf64>
}

func.func @functions() -> tensor<16xf64> {
  %a = arith.constant -0.75 : f64
  %b = arith.constant 3.0 : f64
  %0 = math.exp %a : f64
  %1 = math.exp2 %a : f64
  %2 = math.expm1 %a : f64
  %3 = math.log1p %a : f64
  %4 = math.erf %a : f64
  %5 = math.sin %a : f64
  %6 = math.cos %a : f64
  %7 = math.tan %a : f64
  %8 = math.sinh %a : f64
  %9 = math.cosh %a : f64
  %10 = math.tanh %a : f64
  %11 = math.log %b : f64
  %12 = math.log2 %b : f64
  %13 = math.log10 %b : f64
  %14 = math.sqrt %b : f64
  %15 = math.powf %a, %b : f64
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15 : tensor<16xf64>
  return %all : tensor<16xf64>
}

func.func @inverses() -> tensor<6xf64> {
  %a = arith.constant -0.75 : f64
  %b = arith.constant 3.0 : f64
  %0 = math.asin %a : f64
  %1 = math.acos %a : f64
  %2 = math.atan %a : f64
  %3 = math.asinh %a : f64
  %4 = math.acosh %b : f64
  %5 = math.atanh %a : f64
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5 : tensor<6xf64>
  return %all : tensor<6xf64>
}

func.func @signs_of_zero() -> tensor<10xf64> {
  %zero = arith.constant -0.0 : f64
  %0 = math.absf %zero : f64
  %1 = math.expm1 %zero : f64
  %2 = math.log1p %zero : f64
  %3 = math.erf %zero : f64
  %4 = math.sin %zero : f64
  %5 = math.tan %zero : f64
  %6 = math.sinh %zero : f64
  %7 = math.tanh %zero : f64
  %8 = math.sqrt %zero : f64
  %9 = math.powf %zero, %zero : f64
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<10xf64>
  return %all : tensor<10xf64>
}
