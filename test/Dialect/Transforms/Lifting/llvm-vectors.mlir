// The LLVM dialect's vectors are split into their lanes.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-lift-llvm-ops | FileCheck %s --implicit-check-not=': vector<'

!two = vector<2xf64>
!mask = vector<2xi1>

// The product of n pairs, lane by lane, and then 10 times the first lane and
// the second.
// CHECK-LABEL: @carried
// CHECK:       ^bb1(%{{.*}}: i64, %{{.*}}: f64, %{{.*}}: f64)
// EXPECT: value_and_grad ([2.0, 3.0, 5.0, 7.0], 2) == 121, [50, 7, 20, 3]
// EXPECT: jvp ([2.0, 3.0, 5.0, 7.0], 2, [1.0, 0.0, 0.0, 1.0]) == 121, 53
func.func @carried(%p: !llvm.ptr, %n: i64) -> f64 {
  %c0 = llvm.mlir.constant(0 : i64) : i64
  %c1 = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %first = llvm.mlir.constant(dense<[10.0, 1.0]> : !two) : !two
  llvm.br ^loop(%first, %c0 : !two, i64)
^loop(%product: !two, %i: i64):
  %at = llvm.getelementptr %p[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !two
  %pair = llvm.load %at : !llvm.ptr -> !two
  %next = llvm.fmul %product, %pair : !two
  %j = llvm.add %i, %c1 : i64
  %done = llvm.icmp "eq" %j, %n : i64
  llvm.cond_br %done, ^exit, ^loop(%next, %j : !two, i64)
^exit:
  %sum = "llvm.intr.vector.reduce.fadd"(%zero, %next) : (f64, !two) -> f64
  return %sum : f64
}

// Puts x in lane i of [3, 3], and takes lane j of [that[1], x x].
// EXPECT: value_and_grad (2.0, 1, 0) == 2, 1
// EXPECT: value_and_grad (2.0, 0, 0) == 3, 0
// EXPECT: grad grad (2.0, 0, 1) == 2
func.func @moved(%x: f64, %i: i32, %j: i32) -> f64 {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %threes = llvm.mlir.constant(dense<3.0> : !two) : !two
  %none = llvm.mlir.poison : !two
  %a = llvm.insertelement %x, %threes[%i : i32] : !two
  %half = llvm.insertelement %x, %none[%c0 : i32] : !two
  %b = llvm.fmul %half, %half : !two
  %mixed = llvm.shufflevector %a, %b [1, 2] : !two
  %y = llvm.extractelement %mixed[%j : i32] : !two
  return %y : f64
}

// y[i] *= x[ids[i]] where ids[i] >= 0. A lane that is off may be out of range.
// EXPECT: ([2.0, 3.0], [1, -9], [5.0]) == [15]
// EXPECT: vjp ([2.0, 3.0], [1, 0], [5.0, 7.0], [1.0, 1.0]) == [15, 14], [7, 5], [3, 2]
func.func @masked(%x: !llvm.ptr, %ids: !llvm.ptr, %y: !llvm.ptr) {
  %zeros = llvm.mlir.zero : vector<2xi64>
  %id = llvm.load %ids : !llvm.ptr -> vector<2xi64>
  %on = llvm.icmp "sge" %id, %zeros : vector<2xi64>
  %at = llvm.getelementptr %x[%id] : (!llvm.ptr, vector<2xi64>) -> vector<2x!llvm.ptr>, f64
  %factor = llvm.intr.masked.gather %at, %on {alignment = 8 : i32} : (vector<2x!llvm.ptr>, !mask) -> !two
  %old = llvm.intr.masked.load %y, %on, %factor {alignment = 8 : i32} : (!llvm.ptr, !mask, !two) -> !two
  %new = llvm.fmul %old, %factor : !two
  llvm.intr.masked.store %new, %y, %on {alignment = 8 : i32} : !two, !mask into !llvm.ptr
  return
}
