// Ops that the tuned back end does not know give the same numbers as at -O0,
// and leave the ops around them tuned.
// RUN: %expect %s
// RUN: tensor-opt %s --tad-to-loops 2>&1 | FileCheck %s --implicit-check-not="whole module"

ml_program.global private mutable @seed(dense<1> : tensor<i64>) : tensor<i64>

// The state lasts from trip to trip, and an earlier load keeps its value.
// CHECK-LABEL: func.func @global_in_loop(
// CHECK:       scf.for
// CHECK:         call @tad.kernel.fallback_ml_program.global_load
// CHECK:         call @tad.kernel.fallback_ml_program.global_store
// CHECK:         call @tad.kernel.map_
// EXPECT: ([1, 2], 3) == [14, 15], 1, 27
func.func @global_in_loop(%x: tensor<2xi64>, %n: index) -> (tensor<2xi64>, tensor<i64>, tensor<i64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i64
  %first = ml_program.global_load @seed : tensor<i64>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> tensor<2xi64> {
    %state = ml_program.global_load @seed : tensor<i64>
    %old = tensor.extract %state[] : tensor<i64>
    %new = arith.muli %old, %three : i64
    %next = tensor.insert %new into %state[] : tensor<i64>
    ml_program.global_store @seed = %next : tensor<i64>
    %term = tensor.splat %old : tensor<2xi64>
    %added = arith.addi %y, %term : tensor<2xi64>
    scf.yield %added : tensor<2xi64>
  }
  %last = ml_program.global_load @seed : tensor<i64>
  return %sum, %first, %last : tensor<2xi64>, tensor<i64>, tensor<i64>
}

// No trip copies a tensor: the write is in place, and the strided operand of
// the read is made contiguous once.
// CHECK-LABEL: func.func @tiles(
// CHECK:       scf.for
// CHECK-NOT:     {{kernel.copy|alloc}}
// CHECK:         call @tad.kernel.fallback_vector.transfer_read
// CHECK-NOT:     {{kernel.copy|alloc}}
// CHECK:         call @tad.kernel.fallback_vector.mask
// CHECK-NEXT:  }
// EXPECT: (arange(8.0), 2) == [0, 4, 16, 36, 4, 5, 6, 7], arange(8)
// EXPECT: (arange(8.0), 1) == [0, 1, 16, 3, 4, 5, 6, 7], arange(8)
func.func @tiles(%x: tensor<8xf64>, %lanes: index) -> (tensor<8xf64>, tensor<8xf64>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f64
  %mask = vector.create_mask %lanes : vector<2xi1>
  %even = tensor.extract_slice %x[0] [4] [2] : tensor<8xf64> to tensor<4xf64>
  %y = scf.for %i = %c0 to %c4 step %c2 iter_args(%t = %x) -> tensor<8xf64> {
    %v = vector.transfer_read %even[%i], %zero : tensor<4xf64>, vector<2xf64>
    %square = arith.mulf %v, %v : vector<2xf64>
    %next = vector.mask %mask {
      vector.transfer_write %square, %t[%i] : vector<2xf64>, tensor<8xf64>
    } : vector<2xi1> -> tensor<8xf64>
    scf.yield %next : tensor<8xf64>
  }
  return %y, %x : tensor<8xf64>, tensor<8xf64>
}

// The buffer lives until its last use. The product in between is tuned.
// CHECK-LABEL: func.func @buffer(
// CHECK-NOT:   memref.load
// CHECK:       return
// EXPECT: ([1.0, 2, 3]) == [1, 9, 3], [1, 4, 9], [1, 2, 3]
func.func @buffer(%x: tensor<?xf64>) -> (tensor<?xf64>, tensor<?xf64>, tensor<?xf64>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %buffer = bufferization.to_buffer %x : tensor<?xf64> to memref<?xf64>
  %square = arith.mulf %x, %x : tensor<?xf64>
  %last = tensor.extract %square[%c2] : tensor<?xf64>
  memref.store %last, %buffer[%c1] : memref<?xf64>
  %y = bufferization.to_tensor %buffer restrict : memref<?xf64> to tensor<?xf64>
  return %y, %square, %x : tensor<?xf64>, tensor<?xf64>, tensor<?xf64>
}

// The address is used after the last use of its memref.
// EXPECT: ([1.0, 2]) == 4
func.func @address(%x: tensor<2xf64>) -> f64 {
  %square = arith.mulf %x, %x : tensor<2xf64>
  %buffer = bufferization.to_buffer %square read_only : tensor<2xf64> to memref<2xf64>
  %index = memref.extract_aligned_pointer_as_index %buffer : memref<2xf64> -> index
  %integer = arith.index_cast %index : index to i64
  %pointer = llvm.inttoptr %integer : i64 to !llvm.ptr
  %second = llvm.getelementptr %pointer[1] : (!llvm.ptr) -> !llvm.ptr, f64
  %y = llvm.load %second : !llvm.ptr -> f64
  return %y : f64
}

// Memory of the program's own, which tensors read and write.
// EXPECT: ([1.0, 2]) == [2, 8], 4
func.func @memory(%x: tensor<2xf64>) -> (tensor<2xf64>, f64) {
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc() : memref<2xf64>
  %square = arith.mulf %x, %x : tensor<2xf64>
  bufferization.materialize_in_destination %square in writable %buffer : (tensor<2xf64>, memref<2xf64>) -> ()
  %element = memref.load %buffer[%c1] : memref<2xf64>
  %read = bufferization.to_tensor %buffer restrict : memref<2xf64> to tensor<2xf64>
  %y = arith.addf %read, %read : tensor<2xf64>
  memref.dealloc %buffer : memref<2xf64>
  return %y, %element : tensor<2xf64>, f64
}

// The destination is a view of the memref, so the write must reach that.
// EXPECT: ([1.0, 2]) == [1, 4], 4
func.func @pinned(%x: tensor<2xf64>) -> (tensor<2xf64>, f64) {
  %c1 = arith.constant 1 : index
  %buffer = memref.alloca() : memref<2xf64>
  %view = bufferization.to_tensor %buffer restrict writable : memref<2xf64> to tensor<2xf64>
  %square = arith.mulf %x, %x : tensor<2xf64>
  %y = bufferization.materialize_in_destination %square in %view : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xf64>
  %element = memref.load %buffer[%c1] : memref<2xf64>
  return %y, %element : tensor<2xf64>, f64
}

// Two results of one fallback have buffers of their own.
// EXPECT: ([1.0, 2], 5.0) == [5, 2], [1, 2]
func.func @captures(%x: tensor<?xf64>, %value: f64) -> (tensor<?xf64>, tensor<?xf64>) {
  %c0 = arith.constant 0 : index
  %buffer = bufferization.to_buffer %x read_only : tensor<?xf64> to memref<?xf64>
  %a = bufferization.to_tensor %buffer restrict : memref<?xf64> to tensor<?xf64>
  %b = bufferization.alloc_tensor() copy(%a) : tensor<?xf64>
  %size = memref.dim %buffer, %c0 : memref<?xf64>
  %first = arith.subi %size, %size : index
  %written = tensor.insert %value into %b[%first] : tensor<?xf64>
  return %written, %a : tensor<?xf64>, tensor<?xf64>
}

// EXPECT: ([1.0, 2, 3]) == [3, 5, 3]
func.func @in_a_body(%x: tensor<3xf64>) -> tensor<3xf64> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<3xf64>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%empty : tensor<3xf64>) {
  ^bb0(%out: f64):
    %i = linalg.index 0 : index
    %pair = vector.transfer_read %x[%i], %zero : tensor<3xf64>, vector<2xf64>
    %sum = vector.reduction <add>, %pair : vector<2xf64> into f64
    linalg.yield %sum : f64
  } -> tensor<3xf64>
  return %y : tensor<3xf64>
}

// EXPECT: ([1.0, 2], [[3.0]], True) == 1, [1, 4]
// EXPECT: ([1.0, 2], [[3.0]], False) == 2, [1, 4]
func.func @unranked(%x: tensor<2xf64>, %m: tensor<1x1xf64>, %c: i1) -> (index, tensor<2xf64>) {
  %u = scf.if %c -> tensor<*xf64> {
    %cast = tensor.cast %x : tensor<2xf64> to tensor<*xf64>
    scf.yield %cast : tensor<*xf64>
  } else {
    %cast = tensor.cast %m : tensor<1x1xf64> to tensor<*xf64>
    scf.yield %cast : tensor<*xf64>
  }
  %square = arith.mulf %x, %x : tensor<2xf64>
  %rank = tensor.rank %u : tensor<*xf64>
  return %rank, %square : index, tensor<2xf64>
}

// CHECK-LABEL: func.func @encoded(
// CHECK-NOT:   fallback
// CHECK:       call @tad.kernel.map_
// EXPECT: ([1.0, 2]) == [4, 10]
func.func @encoded(%x: tensor<2xf64>) -> tensor<2xf64> {
  %factors = arith.constant dense<[4.0, 5.0]> : tensor<2xf64, "tagged">
  %empty = tensor.empty() : tensor<2xf64>
  %y = linalg.mul ins(%x, %factors : tensor<2xf64>, tensor<2xf64, "tagged">) outs(%empty : tensor<2xf64>) -> tensor<2xf64>
  return %y : tensor<2xf64>
}
