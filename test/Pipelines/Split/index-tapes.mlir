// The positions in a ragged nest are integers in both functions, and between them.

// RUN: tensor-opt %s --tad-derive=mode=split --tad-to-linalg | FileCheck %s --implicit-check-not=xindex
// CHECK: func.func @main_backward({{.*}}tensor<?xi64>

func.func @main(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outer = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %inner = scf.for %j = %c0 to %i step %c1 iter_args(%b = %a) -> f64 {
      %y = math.sin %b : f64
      scf.yield %y : f64
    }
    scf.yield %inner : f64
  }
  return %outer : f64
}
