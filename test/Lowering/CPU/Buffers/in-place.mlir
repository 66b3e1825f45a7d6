// Which ops write in place, and which make no more than a view.

// RUN: tensor-opt %s --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" \
// RUN:   | FileCheck %s --implicit-check-not='call @tad.kernel' \
// RUN:       --implicit-check-not='call @aligned_alloc' --implicit-check-not=llvm.alloca

#id = affine_map<(i) -> (i)>
#map = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
!vector = tensor<64xf32>

// An argument is not written. A temporary is, by the op at which it dies.
// CHECK-LABEL: func.func @chain(%arg0: memref<64xf32>) -> memref<64xf32>
//       CHECK:   %[[X:.*]] = llvm.inttoptr
//       CHECK:   %[[Y:.*]] = llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.map{{.*}}(%[[X]], %[[Y]])
//       CHECK:   call @tad.kernel.map{{.*}}(%[[Y]])
func.func @chain(%x: !vector) -> !vector {
  %empty = tensor.empty() : !vector
  %y = linalg.generic #map ins(%x : !vector) outs(%empty : !vector) {
  ^bb0(%a: f32, %out: f32):
    %b = math.exp %a : f32
    linalg.yield %b : f32
  } -> !vector
  %z = linalg.generic #map ins(%y : !vector) outs(%empty : !vector) {
  ^bb0(%a: f32, %out: f32):
    %b = math.sin %a : f32
    linalg.yield %b : f32
  } -> !vector
  return %z : !vector
}

// A donated argument is written, and returned.
// CHECK-LABEL: func.func @donated
//       CHECK:   call @tad.kernel.map
func.func @donated(%x: !vector, %sums: !vector {tad.donated}) -> !vector {
  %y = linalg.generic #map ins(%x : !vector) outs(%sums : !vector) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %old, %a : f32
    linalg.yield %new : f32
  } -> !vector
  return %y : !vector
}

// Unless it is read afterwards.
// CHECK-LABEL: func.func @still_live
//       CHECK:   %[[COPY:.*]] = llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy{{.*}}, %[[COPY]])
//       CHECK:   llvm.store
func.func @still_live(%x: !vector {tad.donated}, %value: f32, %i: index) -> (!vector, !vector) {
  %y = tensor.insert %value into %x[%i] : !vector
  return %y, %x : !vector, !vector
}

// CHECK-LABEL: func.func @insert
//       CHECK:   llvm.store
func.func @insert(%x: !vector {tad.donated}, %value: f32, %i: index) -> !vector {
  %y = tensor.insert %value into %x[%i] : !vector
  return %y : !vector
}

// CHECK-LABEL: func.func @insert_slice
//       CHECK:   call @tad.kernel.copy_8xf32
func.func @insert_slice(%x: !vector {tad.donated}, %part: tensor<8xf32>) -> !vector {
  %y = tensor.insert_slice %part into %x[4][8][1] : tensor<8xf32> into !vector
  return %y : !vector
}

// A kernel whose result is inserted writes straight into the slice.
// CHECK-LABEL: func.func @into_slice
//       CHECK:   %[[SLICE:.*]] = llvm.getelementptr
//       CHECK:   call @tad.kernel.map_8xf32{{.*}}, %[[SLICE]])
func.func @into_slice(%x: !vector {tad.donated}, %part: tensor<8xf32>) -> !vector {
  %empty = tensor.empty() : tensor<8xf32>
  %new = linalg.generic #map ins(%part : tensor<8xf32>) outs(%empty : tensor<8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %b = math.exp %a : f32
    linalg.yield %b : f32
  } -> tensor<8xf32>
  %y = tensor.insert_slice %new into %x[4][8][1] : tensor<8xf32> into !vector
  return %y : !vector
}

// A small slice that is still live is copied out, so that the large tensor need not be.
// CHECK-LABEL: func.func @evicted
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy_8xf32
//       CHECK:   llvm.store
func.func @evicted(%x: !vector {tad.donated}, %value: f32, %i: index) -> (!vector, tensor<8xf32>) {
  %old = tensor.extract_slice %x[4][8][1] : !vector to tensor<8xf32>
  %y = tensor.insert %value into %x[%i] : !vector
  return %y, %old : !vector, tensor<8xf32>
}

// Around a large slice, only the border of a splat is filled.
// CHECK-LABEL: func.func @border
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.fill_3xf32
//       CHECK:   call @tad.kernel.fill_5xf32
//       CHECK:   call @tad.kernel.copy_8000xf32
func.func @border(%x: tensor<8000xf32>) -> tensor<8008xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8008xf32>
  %y = tensor.insert_slice %x into %zeros[3][8000][1] : tensor<8000xf32> into tensor<8008xf32>
  return %y : tensor<8008xf32>
}

// Broadcasts, slices and reshapes are views.
// CHECK-LABEL: func.func @views
//       CHECK:   llvm.load
func.func @views(%x: !vector, %shape: tensor<2xindex>, %i: index) -> f32 {
  %square = tensor.reshape %x(%shape) : (!vector, tensor<2xindex>) -> tensor<8x8xf32>
  %flat = tensor.collapse_shape %square [[0, 1]] : tensor<8x8xf32> into !vector
  %empty = tensor.empty() : tensor<4x64xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%flat : !vector) outs(%empty : tensor<4x64xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<4x64xf32>
  %row = tensor.extract_slice %rows[1, 0][1, 32][1, 2] : tensor<4x64xf32> to tensor<32xf32>
  %split = tensor.expand_shape %row [[0, 1]] output_shape [4, 8] : tensor<32xf32> into tensor<4x8xf32>
  %element = tensor.extract %split[%i, %i] : tensor<4x8xf32>
  return %element : f32
}

// A splat takes no memory. Equal constants share a global.
// CHECK-LABEL: func.func @constants
//   CHECK-NOT:   memref.get_global {{.*}} : memref<64xf32>
//       CHECK:   memref.get_global @[[GLOBAL:.*]] : memref<2xf32>
// CHECK-LABEL: func.func @same_constant
//       CHECK:   memref.get_global @[[GLOBAL]] :
func.func @constants(%i: index) -> (f32, f32) {
  %splat = arith.constant dense<1.0> : !vector
  %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %a = tensor.extract %splat[%i] : !vector
  %b = tensor.extract %table[%i] : tensor<2xf32>
  return %a, %b : f32, f32
}

func.func @same_constant(%i: index) -> f32 {
  %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %a = tensor.extract %table[%i] : tensor<2xf32>
  return %a : f32
}

// A tensor of one element is a scalar.
// CHECK-LABEL: func.func @single
//       CHECK:   return %arg1
func.func @single(%x: tensor<f32>, %value: f32) -> f32 {
  %y = tensor.insert %value into %x[] : tensor<f32>
  %a = tensor.extract %y[] : tensor<f32>
  %z = tensor.from_elements %a : tensor<f32>
  %b = tensor.extract %z[] : tensor<f32>
  return %b : f32
}

// The op requires the rows of its operands to be equally long, so its loops collapse.
// CHECK-LABEL: func.func @equal_sizes
//       CHECK:   call @tad.kernel.map_Nxf32
func.func @equal_sizes(%x: tensor<?x?xf32>, %sums: tensor<?x?xf32> {tad.donated}) -> tensor<?x?xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<?x?xf32>) outs(%sums : tensor<?x?xf32>) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %old, %a : f32
    linalg.yield %new : f32
  } -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// A slice that is taken out, changed and put back never moves.
// CHECK-LABEL: func.func @put_back
//       CHECK:   llvm.store
func.func @put_back(%x: !vector {tad.donated}, %value: f32, %i: index) -> !vector {
  %part = tensor.extract_slice %x[4][8][1] : !vector to tensor<8xf32>
  %same = tensor.insert_slice %part into %x[4][8][1] : tensor<8xf32> into !vector
  %y = tensor.insert %value into %same[%i] : !vector
  return %y : !vector
}

func.func private @first(%x: tensor<8xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %a = tensor.extract %x[%c0] : tensor<8xf32>
  return %a : f32
}

// A contiguous slice is passed to a function where it is.
// CHECK-LABEL: func.func @argument
//       CHECK:   call @first
func.func @argument(%x: !vector) -> f32 {
  %part = tensor.extract_slice %x[4][8][1] : !vector to tensor<8xf32>
  %a = call @first(%part) : (tensor<8xf32>) -> f32
  return %a : f32
}

// Of a reduction over no elements, only the initial value is written.
// CHECK-LABEL: func.func @no_iterations
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.fill_64xf32
func.func @no_iterations(%x: tensor<64x0xf32>) -> !vector {
  %ones = arith.constant dense<1.0> : !vector
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<64x0xf32>) outs(%ones : !vector) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %old, %a : f32
    linalg.yield %new : f32
  } -> !vector
  return %y : !vector
}
