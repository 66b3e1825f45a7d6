// A copy that transposes moves square tiles through registers.

// RUN: tensor-opt %s --split-input-file --tad-cpu-prepare \
// RUN:   --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s

// Three rounds of eight shuffles transpose a tile of 8 x 8. Both matrices share the code.
// CHECK-LABEL: func.func @tiles
//       CHECK:   call @[[TRANSPOSE:tad.kernel.transpose.[0-9]+]](
//       CHECK: func.func private @[[TRANSPOSE]](
// CHECK-COUNT-8:  llvm.load {{.*}} -> vector<8xf32>
// CHECK-COUNT-24: vector.shuffle
// CHECK-COUNT-8:  llvm.store {{.*}} : vector<8xf32>
//       CHECK:   call @[[TRANSPOSE]](
func.func @tiles(%x: tensor<20x30xf32>, %y: tensor<9x50xf32>) -> (tensor<30x20xf32>, tensor<50x9xf32>) {
  %first = tensor.empty() : tensor<30x20xf32>
  %xt = linalg.transpose ins(%x : tensor<20x30xf32>) outs(%first : tensor<30x20xf32>) permutation = [1, 0]
  %second = tensor.empty() : tensor<50x9xf32>
  %yt = linalg.transpose ins(%y : tensor<9x50xf32>) outs(%second : tensor<50x9xf32>) permutation = [1, 0]
  return %xt, %yt : tensor<30x20xf32>, tensor<50x9xf32>
}

// -----

// The tile shrinks to fit.
// CHECK-LABEL: func.func @narrow
//       CHECK: func.func private @tad.kernel.transpose
//       CHECK:   llvm.load {{.*}} -> vector<4xf32>
func.func @narrow(%x: tensor<5x30xf32>) -> tensor<30x5xf32> {
  %empty = tensor.empty() : tensor<30x5xf32>
  %y = linalg.transpose ins(%x : tensor<5x30xf32>) outs(%empty : tensor<30x5xf32>) permutation = [1, 0]
  return %y : tensor<30x5xf32>
}

// -----

// A dynamic matrix that turns out smaller than a tile is copied by elements.
// CHECK-LABEL: func.func @dynamic
//       CHECK:   %[[FITS:.*]] = arith.cmpi sge, %{{.*}}, %c8
//       CHECK:   scf.if %[[FITS]]
//       CHECK:     call @tad.kernel.transpose
//       CHECK:   else
//       CHECK:     llvm.load {{.*}} -> f32
func.func @dynamic(%x: tensor<?x30xf32>, %init: tensor<30x?xf32>) -> tensor<30x?xf32> {
  %y = linalg.transpose ins(%x : tensor<?x30xf32>) outs(%init : tensor<30x?xf32>) permutation = [1, 0]
  return %y : tensor<30x?xf32>
}
