// A determinant has every derivative at a singular matrix, and zero wins over
// the infinite slope of its logarithm.

// DEFINE: %{run} = tensor-run %s --derive=wrt=0 --derive=wrt=0 --derive=wrt=0 --input=0

// det(tI + A) is t⁴ (fourth derivative), t³(t + 4) and t²(t + 1)² (third).
// RUN: %{run} --input=4x4xf64=0 --input=0 --derive=wrt=0 | FileCheck %s --check-prefix=TWENTY-FOUR
// RUN: %{run} --input=4x4xf64=1 --input=0 | FileCheck %s --check-prefix=TWENTY-FOUR
// RUN: %{run} --input='[[1,0,0,0],[0,1,0,0],[0,0,0,5],[0,0,0,0]]' --input=0 | FileCheck %s --check-prefix=TWELVE
// TWENTY-FOUR: {{^(24\.0|24\.0{9}[0-9]*|23\.9{9}[0-9]*)$}}
// TWELVE: {{^(12\.0|12\.0{9}[0-9]*|11\.9{9}[0-9]*)$}}

// RUN: tensor-run %s --derive=wrt=0 --input=0 --input=4x4xf64=0 --input=1 | FileCheck %s --check-prefix=POLE
// POLE: {{^inf$}}

!A = tensor<4x4xf64>

func.func @main(%t: f64, %a: !A, %weight: f64) -> f64 {
  %identity = arith.constant dense<[[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0],
                                    [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]> : !A
  %ts = tensor.splat %t : !A
  %shift = arith.mulf %ts, %identity : !A
  %shifted = arith.addf %a, %shift : !A
  %det = tad.det %shifted : !A -> tensor<f64>
  %sign, %logarithm = tad.slogdet %shifted : !A -> tensor<f64>, tensor<f64>
  %d = tensor.extract %det[] : tensor<f64>
  %l = tensor.extract %logarithm[] : tensor<f64>
  %term = tad.chain_mul %weight, %l : f64
  %sum = arith.addf %d, %term : f64
  return %sum : f64
}
