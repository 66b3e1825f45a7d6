// A fallback in a loop that touches a few elements copies no whole tensor.
// RUN: %expect %s
// RUN: tensor-opt %s --tad-to-loops | FileCheck %s --implicit-check-not=memref.copy

!t = tensor<?xf64>

// CHECK-LABEL: func.func @strided_read(
// CHECK:       scf.for
// CHECK-NOT:     {{kernel.copy|aligned_alloc}}
// CHECK:       {{^    [}]}}
// EXPECT: (arange(6.0), 3) == [0, 2, 4, 3, 4, 5], arange(6)
func.func @strided_read(%x: !t, %n: index) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
    %even = tensor.extract_slice %t[0] [%n] [2] : !t to !t
    %v = vector.transfer_read %even[%i], %zero : !t, vector<1xf64>
    %element = vector.extract %v[0] : f64 from vector<1xf64>
    %next = tensor.insert %element into %t[%i] : !t
    scf.yield %next : !t
  }
  return %y, %x : !t, !t
}

// CHECK-LABEL: func.func @strided_write(
// CHECK:       scf.for
// CHECK-NOT:     {{kernel.copy|aligned_alloc}}
// CHECK:       {{^    [}]}}
// EXPECT: (arange(6.0), 3) == [9, 1, 9, 3, 9, 5], arange(6)
func.func @strided_write(%x: !t, %n: index) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant dense<9.0> : vector<1xf64>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
    %even = tensor.extract_slice %t[0] [%n] [2] : !t to !t
    %written = vector.transfer_write %nine, %even[%i] : vector<1xf64>, !t
    %next = tensor.insert_slice %written into %t[0] [%n] [2] : !t into !t
    scf.yield %next : !t
  }
  return %y, %x : !t, !t
}

// CHECK-LABEL: func.func @scatter(
// CHECK:       {{scf.for|do [{]}}
// CHECK-NOT:     {{kernel.copy|aligned_alloc}}
// CHECK:       {{^    [}]}}
// EXPECT: (arange(6.0), 2) == [0, 0, 0, 3, 3, 3], arange(6)
func.func @scatter(%x: !t, %n: index) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %from = arith.constant dense<[0, 3]> : vector<2xi32>
  %to = arith.constant dense<[1, 4]> : vector<2xi32>
  %all = arith.constant dense<true> : vector<2xi1>
  %zeros = arith.constant dense<0.0> : vector<2xf64>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
    %v = vector.gather %t[%i] [%from], %all, %zeros : !t, vector<2xi32>, vector<2xi1>, vector<2xf64> into vector<2xf64>
    %next = vector.scatter %t[%i] [%to], %all, %v : !t, vector<2xi32>, vector<2xi1>, vector<2xf64> -> !t
    scf.yield %next : !t
  }
  return %y, %x : !t, !t
}

// The insertion lies between two uses of the view, and so moves with them.
// CHECK-LABEL: func.func @view_of_memref(
// CHECK:       call @tad.kernel.copy
// CHECK:       scf.for
// CHECK-NOT:     {{kernel.copy|aligned_alloc}}
// CHECK:       {{^    [}]}}
// EXPECT: (arange(4.0), 3) == [7, 7, 7, 3], 21, arange(4)
func.func @view_of_memref(%x: !t, %n: index) -> (!t, f64, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %seven = arith.constant 7.0 : f64
  %buffer = memref.alloc(%n) : memref<?xf64>
  linalg.fill ins(%seven : f64) outs(%buffer : memref<?xf64>)
  %y:2 = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x, %sum = %zero) -> (!t, f64) {
    %view = bufferization.to_tensor %buffer restrict : memref<?xf64> to !t
    %element = tensor.extract %view[%i] : !t
    %next = tensor.insert %element into %t[%i] : !t
    %rest = tensor.extract_slice %view[0] [%n] [1] : !t to !t
    %first = tensor.extract %rest[%c0] : !t
    %added = arith.addf %sum, %first : f64
    scf.yield %next, %added : !t, f64
  }
  memref.dealloc %buffer : memref<?xf64>
  return %y#0, %y#1, %x : !t, f64, !t
}

// The memref takes the inner loop along, which still updates in place.
// CHECK-LABEL: func.func @inner_loop(
// CHECK:       scf.for
// CHECK-NOT:     {{kernel.copy|aligned_alloc}}
// CHECK:       {{^    [}]}}
// EXPECT: ([1.0, 2], [10.0, 20], 2) == [21, 42]
func.func @inner_loop(%x: !t, %terms: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
    %buffer = bufferization.to_buffer %terms read_only : !t to memref<?xf64>
    %next = scf.for %j = %c0 to %n step %c1 iter_args(%u = %t) -> !t {
      %term = memref.load %buffer[%j] : memref<?xf64>
      %old = tensor.extract %u[%j] : !t
      %new = arith.addf %old, %term : f64
      %inserted = tensor.insert %new into %u[%j] : !t
      scf.yield %inserted : !t
    }
    scf.yield %next : !t
  }
  return %y : !t
}

// CHECK-LABEL: func.func @row(
// CHECK:       scf.for
// CHECK-NOT:     {{kernel.copy|aligned_alloc}}
// CHECK:       {{^    [}]}}
// EXPECT: ([[1.0, 2], [3, 4]], 2) == [[9, 2], [3, 9]], [[1, 2], [3, 4]]
func.func @row(%x: tensor<?x?xf64>, %n: index) -> (tensor<?x?xf64>, tensor<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant dense<9.0> : vector<1xf64>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<?x?xf64> {
    %row = tensor.extract_slice %t[%i, 0] [1, %n] [1, 1] : tensor<?x?xf64> to !t
    %written = vector.transfer_write %nine, %row[%i] : vector<1xf64>, !t
    %next = tensor.insert_slice %written into %t[%i, 0] [1, %n] [1, 1] : !t into tensor<?x?xf64>
    scf.yield %next : tensor<?x?xf64>
  }
  return %y, %x : tensor<?x?xf64>, tensor<?x?xf64>
}
