// RUN: tensor-opt %s --split-input-file --tad-reference-loops \
// RUN:   | FileCheck %s %check_release --implicit-check-not='tensor<' --implicit-check-not=linalg. \
// RUN:       --implicit-check-not='bufferization.{{dealloc|clone}}'

// Each op is a scalar loop. The argument is not written, and the temporary is freed.
// CHECK-LABEL: func.func @temporary(%arg0: memref<8xf32>
//       CHECK:   %[[TEMPORARY:.*]] = memref.alloc
//       CHECK:   scf.for
//       CHECK:     math.exp %{{.*}} : f32
//       CHECK:     memref.store %{{.*}}, %[[TEMPORARY]]
//       CHECK:   memref.load %[[TEMPORARY]]
//       CHECK:   memref.dealloc
func.func @temporary(%x: tensor<8xf32>, %i: index) -> f32 {
  %y = math.exp %x : tensor<8xf32>
  %a = tensor.extract %y[%i] : tensor<8xf32>
  return %a : f32
}

// -----

// CHECK-LABEL: func.func @donated
//   CHECK-NOT:   memref.alloc
//       CHECK:   memref.store %arg1, %arg0[%arg2]
func.func @donated(%x: tensor<8xf32> {tad.donated}, %value: f32, %i: index) -> f32 {
  %y = tensor.insert %value into %x[%i] : tensor<8xf32>
  %c0 = arith.constant 0 : index
  %a = tensor.extract %y[%c0] : tensor<8xf32>
  return %a : f32
}

// -----

// A large uniform constant is filled at run time.
//   CHECK-NOT: memref.global
// CHECK-LABEL: func.func @large_constant
//       CHECK:   memref.alloc
//       CHECK:   scf.for
func.func @large_constant() -> tensor<1000000xf32> {
  %ones = arith.constant dense<1.0> : tensor<1000000xf32>
  return %ones : tensor<1000000xf32>
}

// -----

// CHECK-LABEL: func.func @pad
//       CHECK:   %[[PADDED:.*]] = memref.alloc() {{.*}} : memref<11xf32>
//       CHECK:   memref.subview %[[PADDED]][1] [8] [1]
func.func @pad(%x: tensor<8xf32>, %value: f32) -> tensor<11xf32> {
  %y = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<8xf32> to tensor<11xf32>
  return %y : tensor<11xf32>
}

// -----

// The ops that `--tad-lower-to-linalg=for-kernels` leaves are lowered here.
// CHECK-LABEL: func.func @chain_product
//   CHECK-NOT:   tad.chain_mul
//       CHECK:   arith.select
func.func @chain_product(%x: f32, %y: f32) -> f32 {
  %z = tad.chain_mul %x, %y : f32
  return %z : f32
}

// -----

// Without tensors, nothing is bufferized or freed.
// CHECK-LABEL: func.func @buffers
//       CHECK:   scf.for
//       CHECK:     memref.store %arg0
//   CHECK-NOT:   memref.dealloc
func.func @buffers(%value: f32) {
  %buffer = memref.alloc() : memref<8xf32>
  linalg.fill ins(%value : f32) outs(%buffer : memref<8xf32>)
  return
}

// -----

// Beside tensors, a program's own buffers stay its own to free.
// CHECK-LABEL: func.func @own_buffer
//       CHECK:   %[[BUFFER:.*]] = memref.alloc
//       CHECK:   memref.dealloc %[[BUFFER]]
//   CHECK-NOT:   memref.dealloc
func.func @own_buffer(%x: tensor<8xf32>, %i: index) {
  %buffer = memref.alloc() : memref<8xf32>
  %a = tensor.extract %x[%i] : tensor<8xf32>
  memref.store %a, %buffer[%i] : memref<8xf32>
  memref.dealloc %buffer : memref<8xf32>
  return
}

// -----

// CHECK-LABEL: func.func @realloc
//   CHECK-NOT:   memref.realloc
//       CHECK:   memref.copy
func.func @realloc(%x: tensor<8xf32>, %buffer: memref<8xf32>) -> memref<16xf32> {
  %larger = memref.realloc %buffer : memref<8xf32> to memref<16xf32>
  return %larger : memref<16xf32>
}

// -----

// CHECK-LABEL: func.func @unranked_clone
//       CHECK:   memref.alloc
//       CHECK:   memref.copy
func.func @unranked_clone(%buffer: memref<*xf32>) -> memref<*xf32> {
  %copy = bufferization.clone %buffer : memref<*xf32> to memref<*xf32>
  return %copy : memref<*xf32>
}

// -----

// A slice that drops one dimension of size 1 and keeps another is no subview in MLIR 22,
// which could not tell which.
// CHECK-LABEL: func.func @ambiguous_slice
//      MLIR22:   memref.reinterpret_cast
//      MLIR23:   memref.subview
func.func @ambiguous_slice(%x: tensor<?x?x?xf32>, %n: index, %i: index) -> f32 {
  %c0 = arith.constant 0 : index
  %row = tensor.extract_slice %x[0, 0, 0][1, %n, 1][1, 1, 1] : tensor<?x?x?xf32> to tensor<1x?xf32>
  %a = tensor.extract %row[%c0, %i] : tensor<1x?xf32>
  return %a : f32
}

// -----

// Both branches yield the layout of the result.
// CHECK-LABEL: func.func @two_layouts
//       CHECK:   scf.if {{.*}} -> (memref<?xf64, strided<[?], offset: ?>>
//       CHECK:     memref.cast
func.func @two_layouts(%first: i1, %rows: tensor<?x?xf64>, %i: index, %n: index, %x: f64) -> tensor<?xf64> {
  %row = tensor.extract_slice %rows[%i, 0] [1, %n] [1, 1] : tensor<?x?xf64> to tensor<?xf64>
  %y = scf.if %first -> tensor<?xf64> {
    scf.yield %row : tensor<?xf64>
  } else {
    %point = tensor.splat %x : tensor<f64>
    %one = tensor.expand_shape %point [] output_shape [1] : tensor<f64> into tensor<1xf64>
    %some = tensor.cast %one : tensor<1xf64> to tensor<?xf64>
    scf.yield %some : tensor<?xf64>
  }
  return %y : tensor<?xf64>
}
