// A derivative passes through LLVM's structs and arrays, as values.

// RUN: %expect %s
// RUN: not tensor-opt %s --tad-derive=function=escapes 2>&1 | FileCheck %s

!Pair = !llvm.struct<(f64, f64)>
!State = !llvm.struct<(struct<(i32, i32)>, array<2 x !Pair>)>

func.func private @step(%p: !Pair) -> !Pair {
  %a = llvm.extractvalue %p[0] : !Pair
  %b = llvm.extractvalue %p[1] : !Pair
  %product = arith.mulf %a, %b : f64
  %q = llvm.insertvalue %product, %p[0] : !Pair
  return %q : !Pair
}

// x y^n, or y^(n + 1) with the flag.
// EXPECT: value_and_grad (2.0, 3.0, 2, False) == 18, 9, 12
// EXPECT: jvp (2.0, 3.0, 2, True, 1.0, 1.0) == 27, 27
// EXPECT: grad:wrt=1 grad:wrt=1 (2.0, 3.0, 2, False) == 4
// EXPECT: vmap:wrt=0 ([1.0, 2.0], 3.0, 2, False) == [9, 18]
func.func @power(%x: f64, %y: f64, %n: index, %flag: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = llvm.mlir.poison : !Pair
  %half = llvm.insertvalue %y, %none[1] : !Pair
  %mixed = llvm.insertvalue %x, %half[0] : !Pair
  %same = llvm.insertvalue %y, %half[0] : !Pair
  %pair = llvm.select %flag, %same, %mixed : i1, !Pair
  %zeros = llvm.mlir.zero : !State
  %counts = llvm.extractvalue %zeros[0] : !State
  %counted = llvm.insertvalue %counts, %zeros[0] : !State
  %start = llvm.insertvalue %pair, %counted[1, 1] : !State
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%s = %start) -> !State {
    %p = llvm.extractvalue %s[1, 1] : !State
    %q = func.call @step(%p) : (!Pair) -> !Pair
    %next = llvm.insertvalue %q, %s[1, 1] : !State
    scf.yield %next : !State
  }
  %r = llvm.extractvalue %end[1, 1, 0] : !State
  return %r : f64
}

// EXPECT: grad (3.0) == 6
func.func @pointer_in_a_struct(%x: f64) -> f64 {
  %one = arith.constant 1 : i64
  %p = llvm.alloca %one x f64 : (i64) -> !llvm.ptr
  %none = llvm.mlir.undef : !llvm.struct<(ptr, i64)>
  %span = llvm.insertvalue %p, %none[0] : !llvm.struct<(ptr, i64)>
  %q = llvm.extractvalue %span[0] : !llvm.struct<(ptr, i64)>
  llvm.store %x, %q : f64, !llvm.ptr
  %y = llvm.load %p : !llvm.ptr -> f64
  %z = arith.mulf %x, %y : f64
  return %z : f64
}

func.func private @opaque(!Pair) -> f64

// CHECK: error: 'llvm.insertvalue' op has no derivative rule
func.func @escapes(%x: f64) -> f64 {
  %none = llvm.mlir.zero : !Pair
  %pair = llvm.insertvalue %x, %none[0] : !Pair
  %y = call @opaque(%pair) : (!Pair) -> f64
  return %y : f64
}
