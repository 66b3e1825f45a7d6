// RUN: tensor-opt %s --tad-cpu-lower-fallbacks | FileCheck %s
// RUN: tensor-opt %s --tad-cpu-lower-fallbacks --tad-cpu-prepare --tad-cpu-bufferize | \
// RUN:   FileCheck %s --check-prefix=RESOLVED --implicit-check-not=tensor
// RUN: tensor-opt %s --tad-reference-loops | FileCheck %s --check-prefix=WHOLE --implicit-check-not=tad.fallback

// WHOLE:       func.func private @write(
// CHECK-LABEL: func.func @main(%{{.*}}: tensor<4xf32>,
// CHECK-NEXT:    call @write.tensors(
// CHECK-NEXT:    linalg.exp {{.*}} -> tensor<4xf32>
// RESOLVED-LABEL: func.func @main(
// RESOLVED:         call @write({{.*}}) : (vector<2xf32>, memref<4xf32>, index) -> ()
func.func @main(%x: tensor<4xf32>, %v: vector<2xf32>, %i: index) -> tensor<4xf32> {
  %y = call @write(%v, %x, %i) : (vector<2xf32>, tensor<4xf32>, index) -> tensor<4xf32>
  %z = linalg.exp ins(%y : tensor<4xf32>) outs(%y : tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// CHECK-LABEL: func.func private @write(
// CHECK-SAME:    %[[M:[^:]*]]: memref<4xf32>, %{{.*}}: index) attributes {always_inline}
// CHECK-NOT:     memref.copy
// CHECK:         vector.transfer_write %{{.*}}, %[[M]][
// CHECK-NOT:     memref.copy
// CHECK:         return
func.func private @write(%v: vector<2xf32>, %t: tensor<4xf32> {tad.destination = 0}, %i: index) -> tensor<4xf32>
    attributes {tad.fallback} {
  %r = vector.transfer_write %v, %t[%i] : vector<2xf32>, tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func.func @calls_back(%{{.*}}: memref<4xf32>,
// CHECK:         call @main.buffers(
// RESOLVED-LABEL: func.func @calls_back(
// RESOLVED:         call @main(
func.func @calls_back(%x: tensor<4xf32>, %v: vector<2xf32>, %i: index) -> tensor<4xf32> attributes {tad.fallback} {
  %y = call @main(%x, %v, %i) : (tensor<4xf32>, vector<2xf32>, index) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK: func.func private @write.tensors(vector<2xf32>, tensor<4xf32> {tad.destination = 0 : i64}, index) -> tensor<4xf32> attributes {tad.forwards_to = @write}
// CHECK: func.func private @main.buffers(memref<4xf32>, vector<2xf32>, index) -> memref<4xf32> attributes {tad.forwards_to = @main}
