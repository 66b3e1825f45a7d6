// A batched pair of a recursion, which runs as a loop: its tapes are padded.

// RUN: tensor-opt %s --tad-derive=mode=split -o %t.pair
// RUN: tensor-run %t.pair --function=main_forward --derive=mode=vmap --input=[2,3,2] --input=[1,0,4] --output=@%t.npz
// RUN: %python -c "import numpy as np; _, *kept = np.load('%t.npz').values(); np.savez('%t.kept.npz', *kept)"
// RUN: tensor-run %t.pair --function=main_backward --derive=mode=vmap --input=@%t.kept.npz --input=[1,1,1] \
// RUN:   | grep -Fx '[ 4.  1. 80.]'

// x to the power of n + 1.
func.func @main(%x: f64, %n: i64) -> f64 {
  %one = arith.constant 1 : i64
  %done = arith.cmpi slt, %n, %one : i64
  %y = scf.if %done -> f64 {
    scf.yield %x : f64
  } else {
    %m = arith.subi %n, %one : i64
    %rest = func.call @main(%x, %m) : (f64, i64) -> f64
    %product = arith.mulf %x, %rest : f64
    scf.yield %product : f64
  }
  return %y : f64
}
