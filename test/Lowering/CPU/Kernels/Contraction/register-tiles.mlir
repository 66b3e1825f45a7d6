// A contraction calls microkernels, which keep a tile of the result in registers.
// Haswell has 16 registers of 8 floats.

// DEFINE: %{lower} = tensor-opt %s --split-input-file --tad-cpu-prepare
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=znver4" | FileCheck %s --check-prefix=AVX512
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=x86-64" | FileCheck %s --check-prefix=SSE2

// The result starts as a splat, so it is neither filled nor loaded.
// CHECK-LABEL: func.func @whole_tiles
//   CHECK-NOT:   @tad.kernel.fill
//       CHECK: func.func private @tad.kernel.tile6x16.{{[0-9]+}}(
//   CHECK-NOT:   : index) {
//       CHECK:   scf.for
//   CHECK-NOT:     llvm.load
//       CHECK:     %{{.*}}:12 = scf.for
// CHECK-COUNT-12:    math.fma {{.*}} : vector<8xf32>
//   CHECK-NOT:       math.fma
//       CHECK:       scf.yield
// CHECK-COUNT-12:  llvm.store {{.*}} : vector<8xf32>
// AVX512-LABEL: func.func @whole_tiles
//       AVX512: func.func private @tad.kernel.tile6x64.
//       AVX512:   math.fma {{.*}} : vector<16xf32>
// SSE2-LABEL: func.func @whole_tiles
//       SSE2: func.func private @tad.kernel.tile6x8.
//   SSE2-NOT:   math.fma
//       SSE2:   arith.mulf {{.*}} : vector<4xf32>
//  SSE2-NEXT:   arith.addf
func.func @whole_tiles(%a: tensor<60x32xf32>, %b: tensor<32x64xf32>) -> tensor<60x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<60x64xf32>
  %c = linalg.matmul ins(%a, %b : tensor<60x32xf32>, tensor<32x64xf32>)
                     outs(%zeros : tensor<60x64xf32>) -> tensor<60x64xf32>
  return %c : tensor<60x64xf32>
}

// -----

// The height of the tile divides M: 25 rows are five tiles of 5.
// CHECK-LABEL: func.func @height
//       CHECK:   call @tad.kernel.tile5x16.
func.func @height(%a: tensor<25x64xf32>, %b: tensor<64x16xf32>, %c: tensor<25x16xf32>) -> tensor<25x16xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<25x64xf32>, tensor<64x16xf32>)
                     outs(%c : tensor<25x16xf32>) -> tensor<25x16xf32>
  return %d : tensor<25x16xf32>
}

// -----

// The five columns after the last whole panel get a narrower, masked tile.
// CHECK-LABEL: func.func @remainder
//       CHECK:   call @tad.kernel.tile6x16.
//       CHECK:   call @tad.kernel.tile12x8.
//       CHECK: func.func private @tad.kernel.tile12x8.
//       CHECK:   dense<[true, true, true, true, true, false, false, false]>
//       CHECK:   llvm.intr.masked.load
func.func @remainder(%a: tensor<12x64xf32>, %b: tensor<64x37xf32>, %c: tensor<12x37xf32>) -> tensor<12x37xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<12x64xf32>, tensor<64x37xf32>)
                     outs(%c : tensor<12x37xf32>) -> tensor<12x37xf32>
  return %d : tensor<12x37xf32>
}

// -----

// Four columns take half a register, and no mask.
// CHECK-LABEL: func.func @narrow
//       CHECK:   call @tad.kernel.tile{{[0-9]+}}x4.
//   CHECK-NOT:   masked
//       CHECK:   math.fma {{.*}} : vector<4xf32>
func.func @narrow(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>)
                     outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %d : tensor<4x4xf32>
}

// -----

// Five vectors are panels of three and two, not of four and one.
// AVX512-LABEL: func.func @even_panels
//       AVX512:   call @tad.kernel.tile{{[0-9]+}}x48.
//       AVX512:   call @tad.kernel.tile{{[0-9]+}}x32.
func.func @even_panels(%a: tensor<24x64xf32>, %b: tensor<64x80xf32>, %c: tensor<24x80xf32>) -> tensor<24x80xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<24x64xf32>, tensor<64x80xf32>)
                     outs(%c : tensor<24x80xf32>) -> tensor<24x80xf32>
  return %d : tensor<24x80xf32>
}

// -----

// Small products of different sizes share a microkernel, which takes the sizes as arguments.
// CHECK-LABEL: func.func @small
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   call @[[TILE:tad.kernel.tile[^(]*]]({{.*}}, index)
//       CHECK: func.func private @tad.kernel.contract
//       CHECK:   call @[[TILE]](
func.func @small(%a: tensor<6x5xf32>, %b: tensor<5x16xf32>, %p: tensor<6x9xf32>, %q: tensor<9x16xf32>,
                 %c: tensor<6x16xf32>) -> tensor<6x16xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<6x5xf32>, tensor<5x16xf32>)
                     outs(%c : tensor<6x16xf32>) -> tensor<6x16xf32>
  %e = linalg.matmul ins(%p, %q : tensor<6x9xf32>, tensor<9x16xf32>)
                     outs(%d : tensor<6x16xf32>) -> tensor<6x16xf32>
  return %e : tensor<6x16xf32>
}

// -----

// A convolution is a contraction, with no copy of the image. Its rows of 7 pixels would
// fill tiles badly, so they are collapsed, and the microkernel delinearizes them.
// CHECK-LABEL: func.func @convolution
//       CHECK: func.func private @tad.kernel.contract
//   CHECK-NOT:   call @tad.kernel.copy
//       CHECK: func.func private @tad.kernel.tile6x16.
//       CHECK:   arith.divui
//       CHECK:   math.fma
func.func @convolution(%image: tensor<1x14x9x16xf32>, %filter: tensor<3x3x16x16xf32>) -> tensor<1x12x7x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x12x7x16xf32>
  %y = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<1x14x9x16xf32>, tensor<3x3x16x16xf32>)
                                outs(%zeros : tensor<1x12x7x16xf32>) -> tensor<1x12x7x16xf32>
  return %y : tensor<1x12x7x16xf32>
}

// -----

// The operands change places if that puts the long loop in the lanes.
// CHECK-LABEL: func.func @swapped
//       CHECK:   call @tad.kernel.tile{{[0-9]+}}x16.
func.func @swapped(%a: tensor<256x512xf32>, %b: tensor<256x2xf32>, %c: tensor<512x2xf32>) -> tensor<512x2xf32> {
  %d = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<256x512xf32>, tensor<256x2xf32>) outs(%c : tensor<512x2xf32>) -> tensor<512x2xf32>
  return %d : tensor<512x2xf32>
}
