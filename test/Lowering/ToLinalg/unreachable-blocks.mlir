// In a block that no branch reaches, an op may use its own result.

// RUN: tensor-opt %s --tad-erase-unreachable-blocks | FileCheck %s
// RUN: tensor-opt %s --tad-autodiff | FileCheck %s
// RUN: tensor-opt %s --tad-to-linalg | FileCheck %s
// RUN: tensor-opt %s --tad-derive="function=cycles mode=jvp" | FileCheck %s --check-prefix=JVP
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
// JVP-LABEL: func.func @cycles_jvp
// JVP-NEXT:    return %arg0, %arg1
// JVP-NEXT:  }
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

// TOSA is lowered before levels are removed, so the pipelines erase these blocks first.
// CHECK-LABEL: func.func @tosa_cycles
// CHECK-NOT:     tosa.abs
// LLVM: llvm.func @tosa_cycles
func.func @tosa_cycles(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = tosa.sin %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
^dead:
  %a = tosa.identity %a : (tensor<?xf32>) -> tensor<?xf32>
  %b = tosa.add %b, %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %c = tosa.abs %c : (tensor<?xf32>) -> tensor<?xf32>
  return %b : tensor<?xf32>
}
