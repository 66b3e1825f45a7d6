// Each pass of `--tad-to-llvm` leaves a mark on one of these functions.

// DEFINE: %{target} = mtriple=x86_64-linux-gnu mcpu=haswell
// RUN: tensor-opt %s --split-input-file --tad-to-loops="%{target}" | FileCheck %s
// RUN: tensor-opt %s --split-input-file --tad-to-loops=opt-level=0 | FileCheck %s --check-prefix=REFERENCE
// RUN: tensor-opt %s --split-input-file --tad-to-llvm="%{target}" | FileCheck %s --check-prefix=LLVM

// --tad-rename-reserved and --tad-loops-to-llvm
// CHECK-LABEL: func.func @defined_exp()
//  LLVM-LABEL: llvm.func @defined_exp()
func.func @exp() {
  return
}

// -----

!vector = tensor<?xf32>

// --tad-lower-tosa, and then --tad-check-arguments, which knows no TOSA op. Removing the
// level leaves no addition that could be checked.
// CHECK-LABEL: func.func @gradient
//       CHECK:   cf.assert %{{.*}}, "shapes disagree: dimension 0 of operand 1
func.func @gradient(%x: !vector, %y: !vector, %i: index) -> !vector {
  %w = tad.watch %x level 1 : !vector
  %sine = tosa.sin %y : (!vector) -> !vector
  %sum = arith.addf %w, %sine : !vector
  %a = tensor.extract %sum[%i] : !vector
  %g = tad.backward %a wrt %w level 1 : f32 -> !vector
  return %g : !vector
}

// -----

// --tad-fold-negation
// CHECK-LABEL: func.func @negation
//  CHECK-NEXT:   arith.subf %arg0, %arg1
func.func @negation(%x: f32, %y: f32) -> f32 {
  %negated = arith.negf %y : f32
  %z = arith.addf %x, %negated : f32
  return %z : f32
}

// -----

// --tad-gradient-kinds: the rows are added to the table, and no other element is touched.
// CHECK-LABEL: func.func @sparse
//   CHECK-NOT:   @tad.kernel.{{.*}}8000
//       CHECK:   return
func.func @sparse(%table: tensor<1000x8xf32> {tad.donated}, %ids: tensor<2xindex>, %rows: tensor<2x8xf32>)
    -> tensor<1000x8xf32> {
  %update = tad.sparse_rows %rows at %ids : tensor<2x8xf32>, tensor<2xindex> -> tensor<1000x8xf32>
  %sum = arith.addf %table, %update : tensor<1000x8xf32>
  return %sum : tensor<1000x8xf32>
}

// -----

// --tad-simplify, which at -O0 nothing else stands in for.
// REFERENCE-LABEL: func.func @simplified
//  REFERENCE-NEXT:   return %arg0
func.func @simplified(%x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  %z = arith.select %true, %x, %y : f32
  return %z : f32
}

// -----

// --tad-insert-checks
// CHECK-LABEL: func.func @checked
//       CHECK:   cf.assert %{{.*}}, "an index is out of range
func.func @checked(%x: tensor<8xf32>, %i: index) -> f32 {
  %a = tensor.extract %x[%i] : tensor<8xf32>
  return %a : f32
}

// -----

!matrix = tensor<8x8xf32>

func.func private @callee(%x: !matrix) -> !matrix {
  %y = math.log %x : !matrix
  return %y : !matrix
}

// --tad-lower-to-linalg, the inliner, and the passes of the CPU: two ops in two functions
// become one vectorized kernel, which calls SLEEF.
// CHECK-LABEL: func.func @fused
//   CHECK-NOT:   call @callee
//       CHECK:   call @tad.kernel.map_64xf32
//   CHECK-NOT:   call @
//       CHECK:   return
//       CHECK:   llvm.call @Sleef_finz_logf8
//       CHECK:   math.sqrt
// REFERENCE-LABEL: func.func @fused
//       REFERENCE:   call @callee
//       REFERENCE:   math.sqrt %{{.*}} : f32
func.func @fused(%x: !matrix) -> !matrix {
  %y = call @callee(%x) : (!matrix) -> !matrix
  %z = math.sqrt %y : !matrix
  return %z : !matrix
}

// -----

// --tad-cpu-prepare: bufferization knows no named op.
// CHECK-LABEL: func.func @named
//       CHECK:   call @tad.kernel.fill_64xf32
func.func @named(%value: f32) -> tensor<64xf32> {
  %empty = tensor.empty() : tensor<64xf32>
  %y = linalg.fill ins(%value : f32) outs(%empty : tensor<64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// --tad-reference-loops, after the tuned path too.
// CHECK-LABEL: func.func @buffers
//       CHECK:   scf.for
//       CHECK:     memref.store
func.func @buffers(%value: f32, %buffer: memref<8xf32>) {
  linalg.fill ins(%value : f32) outs(%buffer : memref<8xf32>)
  return
}

// -----

func.func private @same(%a: memref<f32>) -> memref<f32> {
  return %a : memref<f32>
}

// --tad-lift-aliases
// CHECK-LABEL: func.func @alias
//  CHECK-NEXT:   memref.store %arg1, %arg0[]
func.func @alias(%a: memref<f32>, %x: f32) {
  %b = call @same(%a) : (memref<f32>) -> memref<f32>
  memref.store %x, %b[] : memref<f32>
  return
}
