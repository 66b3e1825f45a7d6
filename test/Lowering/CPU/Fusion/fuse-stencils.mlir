// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-fuse-stencils=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// CHECK-LABEL: func @two_shifts
// CHECK-NOT:   tensor.insert_slice
// CHECK:       %[[R:.*]] = linalg.generic {{.*}} ins(%arg2 : tensor<1000xf32>) outs(%{{.*}} : tensor<1000xf32>)
// CHECK:         %[[P:.*]] = scf.if
// CHECK-NEXT:      tensor.extract %arg0
// CHECK:         %[[OLD:.*]] = arith.select %{{.*}}, %[[P]], %in
// CHECK:         %[[Q:.*]] = scf.if
// CHECK-NEXT:      tensor.extract %arg1
// CHECK:         %[[SUM:.*]] = arith.addf %[[OLD]], %[[Q]]
// CHECK:         %[[NEW:.*]] = arith.select %{{.*}}, %[[SUM]], %[[OLD]]
// CHECK-NEXT:    linalg.yield %[[NEW]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return %[[R]]
// WHY: remark: overlapping insertions fused: an element is computed from 5 others (limit 96)
func.func @two_shifts(%p: tensor<998xf32>, %q: tensor<998xf32>, %init: tensor<1000xf32>) -> tensor<1000xf32> {
  %a = tensor.insert_slice %p into %init[0] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  %s = tensor.extract_slice %a[2] [998] [1] : tensor<1000xf32> to tensor<998xf32>
  %t = linalg.add ins(%s, %q : tensor<998xf32>, tensor<998xf32>) outs(%q : tensor<998xf32>) -> tensor<998xf32>
  %b = tensor.insert_slice %t into %a[2] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  return %b : tensor<1000xf32>
}

// One insertion, or two that each cover a half, are cheaper in place.
// CHECK-LABEL: func @in_place
// CHECK-COUNT-3: tensor.insert_slice
// CHECK-NEXT:  return
func.func @in_place(%p: tensor<998xf32>, %half: tensor<500xf32>, %init: tensor<1000xf32>) -> (tensor<1000xf32>, tensor<1000xf32>) {
  %one = tensor.insert_slice %p into %init[1] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  %a = tensor.insert_slice %half into %init[0] [500] [1] : tensor<500xf32> into tensor<1000xf32>
  %b = tensor.insert_slice %half into %a[500] [500] [1] : tensor<500xf32> into tensor<1000xf32>
  return %one, %b : tensor<1000xf32>, tensor<1000xf32>
}

// CHECK-LABEL: func @dynamic_offset
// CHECK-COUNT-2: tensor.insert_slice
// CHECK-NEXT:  return
func.func @dynamic_offset(%p: tensor<998xf32>, %init: tensor<1000xf32>, %i: index) -> tensor<1000xf32> {
  %a = tensor.insert_slice %p into %init[0] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  %b = tensor.insert_slice %p into %a[%i] [998] [1] : tensor<998xf32> into tensor<1000xf32>
  return %b : tensor<1000xf32>
}

// Outside its slice the division would be by zero, so it stays an op of its own.
// CHECK-LABEL: func @may_trap
// CHECK:       %[[D:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<998xi32>)
// CHECK:         arith.divsi
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : tensor<1000xi32>)
// CHECK-NOT:     arith.divsi
// CHECK:         tensor.extract %[[D]]
// CHECK-NOT:     arith.divsi
func.func @may_trap(%p: tensor<998xi32>, %q: tensor<998xi32>, %init: tensor<1000xi32>) -> tensor<1000xi32> {
  %a = tensor.insert_slice %p into %init[0] [998] [1] : tensor<998xi32> into tensor<1000xi32>
  %d = linalg.div ins(%p, %q : tensor<998xi32>, tensor<998xi32>) outs(%q : tensor<998xi32>) -> tensor<998xi32>
  %b = tensor.insert_slice %d into %a[2] [998] [1] : tensor<998xi32> into tensor<1000xi32>
  return %b : tensor<1000xi32>
}

// The border is known to be thin because the size of `%init` is traced to that of `%x`.
// CHECK-LABEL: func @dynamic_sizes
// CHECK-NOT:   tensor.insert_slice
// CHECK:       return
func.func @dynamic_sizes(%p: tensor<?xf32>, %q: tensor<?xf32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %inner = arith.subi %n, %c2 : index
  %init = bufferization.alloc_tensor() copy(%x) : tensor<?xf32>
  %a = tensor.insert_slice %p into %init[0] [%inner] [1] : tensor<?xf32> into tensor<?xf32>
  %b = tensor.insert_slice %q into %a[2] [%inner] [1] : tensor<?xf32> into tensor<?xf32>
  return %b : tensor<?xf32>
}
