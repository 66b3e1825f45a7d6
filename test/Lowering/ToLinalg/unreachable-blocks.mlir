// In a block that no branch reaches, an op may use its own result.

// RUN: tensor-opt %s --tad-erase-unreachable-blocks | FileCheck %s
// RUN: tensor-opt %s --tad-autodiff | FileCheck %s
// RUN: tensor-opt %s --tad-to-linalg | FileCheck %s
// RUN: tensor-opt %s --tad-cpu-fuse | FileCheck %s
// RUN: tensor-opt %s --tad-cpu-rematerialize | FileCheck %s
// RUN: tensor-opt %s --tad-to-llvm | FileCheck %s --check-prefix=LLVM
// RUN: tensor-opt %s --tad-to-llvm=opt-level=0 | FileCheck %s --check-prefix=LLVM

#same = affine_map<(i) -> (i)>
#map = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
!t = tensor<2048xf32>

// CHECK-LABEL: func.func @cycles
// CHECK-NEXT:    return %arg0
// CHECK-NEXT:  }
// LLVM: llvm.func @cycles
func.func @cycles(%x: !t) -> !t {
  return %x : !t
^view:
  %view = tensor.cast %view : !t to !t
  %y = linalg.generic #map ins(%view : !t) outs(%x : !t) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  } -> !t
  return %y : !t
^producer:
  %z = linalg.generic #map ins(%z : !t) outs(%x : !t) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  } -> !t
  return %z : !t
^size:
  %sum = arith.addf %sum, %sum : tensor<?xf32>
  %cast = tensor.cast %sum : tensor<?xf32> to !t
  return %cast : !t
}
