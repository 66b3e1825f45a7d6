// A case for each step of the pass. The other tests of this folder run what the steps emit.

// RUN: tensor-opt %s --split-input-file --tad-loops-to-llvm | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: tensor-opt %s --split-input-file --tad-loops-to-llvm="threads=3 hosted" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,HOSTED

// CHECK-LABEL: llvm.func @loop
//       PLAIN:   llvm.call @aligned_alloc
//      HOSTED:   llvm.call @tensorad_aligned_alloc
//       CHECK:   llvm.cond_br
//       CHECK:   llvm.store
//       PLAIN:   llvm.call @free
//      HOSTED:   llvm.call @tensorad_free
func.func @loop(%n: index, %value: f32) {
  %buffer = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %n {
    affine.store %value, %buffer[%i] : memref<?xf32>
  }
  memref.dealloc %buffer : memref<?xf32>
  return
}

// -----

// CHECK-LABEL: llvm.func @complex
//       CHECK:   llvm.call @cexp(
func.func @complex(%z: complex<f32>) -> complex<f32> {
  %w = complex.exp %z : complex<f32>
  return %w : complex<f32>
}

// -----

// CHECK-LABEL: llvm.func @libm
// CHECK-COUNT-2: llvm.call @expm1f
func.func @libm(%x: vector<2xf32>) -> vector<2xf32> {
  %y = math.expm1 %x : vector<2xf32>
  return %y : vector<2xf32>
}

// -----

// CHECK-LABEL: llvm.func @masked
//       CHECK:   llvm.intr.masked.load
func.func @masked(%buffer: memref<?xf32>, %i: index, %mask: vector<4xi1>, %padding: f32) -> vector<4xf32> {
  %y = vector.mask %mask {
    vector.transfer_read %buffer[%i], %padding {in_bounds = [true]} : memref<?xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  return %y : vector<4xf32>
}

// -----

// CHECK-LABEL: llvm.func @two_dimensions
// CHECK-COUNT-2: llvm.intr.vector.reduce.fadd
func.func @two_dimensions(%x: vector<2x4xf32>, %start: vector<2xf32>) -> vector<2xf32> {
  %y = vector.multi_reduction <add>, %x, %start [1] : vector<2x4xf32> to vector<2xf32>
  return %y : vector<2xf32>
}

// -----

// A copy between views is a loop, and needs no library.
// CHECK-LABEL: llvm.func @views
//   CHECK-NOT:   llvm.call
//       CHECK:   llvm.load
//       CHECK:   llvm.store
func.func @views(%from: memref<8xf32>, %to: memref<4xf32>) {
  %even = memref.subview %from[0][4][2] : memref<8xf32> to memref<4xf32, strided<[2]>>
  memref.copy %even, %to : memref<4xf32, strided<[2]>> to memref<4xf32>
  return
}

// -----

// A buffer is freed through any view of it, with no descriptor built for its base.
// CHECK-LABEL: llvm.func @free_view
//       CHECK:   llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array
//   CHECK-NOT:   !llvm.struct<(ptr, ptr, i64)>
//       CHECK:   llvm.call
func.func @free_view(%view: memref<4xf32>) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %view
      : memref<4xf32> -> memref<f32>, index, index, index
  memref.dealloc %base : memref<f32>
  return
}

// -----

// CHECK-LABEL: llvm.func @check
//       CHECK:   llvm.cond_br
//       PLAIN:   llvm.call @puts
//       PLAIN:   llvm.call @abort
//      HOSTED:   llvm.call @tensorad_fail
func.func @check(%holds: i1) {
  cf.assert %holds, "it does not hold"
  return
}

// -----

// CHECK-LABEL: llvm.func @recursive
// HOSTED-NEXT:   llvm.call @tensorad_check_stack
//  CHECK-NEXT:   llvm.call @recursive
func.func @recursive() {
  call @recursive() : () -> ()
  return
}

// -----

// CHECK-LABEL: llvm.func @parallel
//   PLAIN-NOT:   omp.
//      HOSTED:   omp.parallel num_threads
//       CHECK:   llvm.store
func.func @parallel(%buffer: memref<?xindex>, %from: index, %to: index, %step: index) {
  scf.parallel (%i) = (%from) to (%to) step (%step) {
    memref.store %i, %buffer[%i] : memref<?xindex>
  }
  return
}

// An error could not leave an OpenMP region.
// CHECK-LABEL: llvm.func @fallible
//   CHECK-NOT:   omp.
//       CHECK:   llvm.return
func.func @fallible(%holds: i1, %from: index, %to: index, %step: index) {
  scf.parallel (%i) = (%from) to (%to) step (%step) {
    cf.assert %holds, "it does not hold"
  }
  return
}

// -----

// Affine ops are lowered first, so their loops run on threads too.
// CHECK-LABEL: llvm.func @affine_parallel
//      HOSTED:   omp.parallel
//       CHECK:   llvm.store
func.func @affine_parallel(%buffer: memref<?xindex>, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    affine.store %i, %buffer[%i] : memref<?xindex>
  }
  return
}
