// An update of a part of a carried tensor is not tiled, which would copy all of it.

// RUN: tensor-opt %s --tad-derive=mode=grad --tad-to-loops=explain -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='remark: tiled along'

// CHECK: raised to linalg

!M = tensor<256x256xf64>

func.func @lower_triangle(%a: !M) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %c256 step %c1 iter_args(%total = %zero) -> f64 {
    %row = scf.for %j = %c0 to %i step %c1 iter_args(%part = %total) -> f64 {
      %dot = scf.for %k = %c0 to %c256 step %c1 iter_args(%sum = %part) -> f64 {
        %x = tensor.extract %a[%i, %k] : !M
        %y = tensor.extract %a[%j, %k] : !M
        %next = math.fma %x, %y, %sum : f64
        scf.yield %next : f64
      }
      scf.yield %dot : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}
