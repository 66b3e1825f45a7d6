// External functions that take and return tensors.
// RUN: clang -shared -fPIC %S/library-calls.c -o %t.so
// RUN: %expect %s --shared-libs=%t.so
// RUN: tensor-opt %s --tad-to-loops 2>&1 | FileCheck %s --implicit-check-not=remark

!v = tensor<?xf64>

// CHECK: func.func private @axpy(f64, memref<?xf64>, memref<?xf64>){{$}}
// CHECK: func.func private @split(memref<?xf64>, memref<?xf64>, memref<?xf64>) -> i32
func.func private @axpy(f64, !v {bufferization.access = "read"}, !v {tad.destination = 0}) -> !v
func.func private @split(!v {tad.destination = 2}, !v {bufferization.access = "read"}, !v {tad.destination = 0})
    -> (!v, i32, !v)
func.func private @total(!v) -> f64
func.func private @transpose(tensor<2x3xf64> {bufferization.access = "read"}, tensor<3x2xf64> {tad.destination = 0})
    -> tensor<3x2xf64> attributes {llvm.emit_c_interface}

// A destination that is still needed, or is also read, is copied first.
// EXPECT: ([1.0, 2], [10.0, 20]) == [12, 24], [10, 20], [3, 12]
// EXPECT: (zeros(0), zeros(0)) == [], [], []
func.func @live_destinations(%x: !v, %y: !v) -> (!v, !v, !v) {
  %two = arith.constant 2.0 : f64
  %a = call @axpy(%two, %x, %y) : (f64, !v, !v) -> !v
  %square = arith.mulf %x, %x : !v
  %b = call @axpy(%two, %square, %square) : (f64, !v, !v) -> !v
  return %a, %y, %b : !v, !v, !v
}

// One that dies is updated where it is.
// CHECK-LABEL: func.func @in_place(
// CHECK:       scf.for
// CHECK-NOT:     call
// CHECK:         call @axpy(
// CHECK-NEXT:  }
// EXPECT: ([1.0, 2], [10.0, 20], 3) == [16, 32]
func.func @in_place(%x: !v, %y: !v {tad.donated}, %n: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%t = %y) -> !v {
    %next = func.call @axpy(%two, %x, %t) : (f64, !v, !v) -> !v
    scf.yield %next : !v
  }
  return %sum : !v
}

// EXPECT: ([1.0, -2, 3]) == [1, 0, 3], 2, [0, -2, 0]
func.func @several_results(%x: !v) -> (!v, i32, !v) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !v
  %empty = tensor.empty(%n) : !v
  %positive, %count, %negative = call @split(%empty, %x, %empty) : (!v, !v, !v) -> (!v, i32, !v)
  return %positive, %count, %negative : !v, i32, !v
}

// The function sees row-major memory, whatever view an operand is.
// EXPECT: (arange(6.0), 3) == [2, 8, 14], [5, 7, 9], [2, 8, 14]
func.func @views(%x: !v, %n: index) -> (!v, !v, !v) {
  %two = arith.constant 2.0 : f64
  %copy = arith.addf %x, %x : !v
  %even = tensor.extract_slice %x[0] [%n] [2] : !v to !v
  %odd = tensor.extract_slice %x[1] [%n] [2] : !v to !v
  %a = call @axpy(%two, %odd, %even) : (f64, !v, !v) -> !v
  %threes = arith.constant 3.0 : f64
  %uniform = tensor.splat %threes[%n] : !v
  %middle = tensor.extract_slice %x[1] [%n] [1] : !v to !v
  %b = call @axpy(%two, %middle, %uniform) : (f64, !v, !v) -> !v
  // These overlap in one buffer.
  %head = tensor.extract_slice %copy[0] [%n] [1] : !v to !v
  %next = tensor.extract_slice %copy[1] [%n] [1] : !v to !v
  %c = call @axpy(%two, %head, %next) : (f64, !v, !v) -> !v
  return %a, %b, %c : !v, !v, !v
}

// An argument without an attribute may be ruined.
// EXPECT: ([1.0, 2, 3]) == 6, 6, [1, 2, 3]
func.func @scratch(%x: !v) -> (f64, f64, !v) {
  %first = call @total(%x) : (!v) -> f64
  %second = call @total(%x) : (!v) -> f64
  return %first, %second, %x : f64, f64, !v
}

// EXPECT: ([[1.0, 2, 3], [4, 5, 6]]) == [[1, 16], [4, 25], [9, 36]]
func.func @static(%x: tensor<2x3xf64>) -> tensor<3x2xf64> {
  %empty = tensor.empty() : tensor<3x2xf64>
  %t = call @transpose(%x, %empty) : (tensor<2x3xf64>, tensor<3x2xf64>) -> tensor<3x2xf64>
  %y = arith.mulf %t, %t : tensor<3x2xf64>
  return %y : tensor<3x2xf64>
}
