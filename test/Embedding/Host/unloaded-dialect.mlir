// The builtin types have tangents before the tad dialect is loaded.

// RUN: probe-opt %s --return-zeros | FileCheck %s

// CHECK-LABEL: func @with_tangents
// CHECK-SAME: -> (f16, tensor<?xf32>, complex<f64>, vector<2xf32>, tensor<2xcomplex<f32>>)
// CHECK: arith.addf {{.*}} : f16
// CHECK: linalg.fill {{.*}} -> tensor<?xf32>
// CHECK: arith.addf {{.*}} : tensor<?xf32>
// CHECK: complex.add {{.*}} : complex<f64>
// CHECK: arith.addf {{.*}} : vector<2xf32>
// CHECK: linalg.generic
// CHECK: complex.add {{.*}} : complex<f32>
func.func @with_tangents(%a: f16, %b: tensor<?xf32>, %c: complex<f64>, %d: vector<2xf32>,
                         %e: tensor<2xcomplex<f32>>) {
  return
}

// CHECK-LABEL: func @without_tangents
// CHECK-NEXT: return{{$}}
func.func @without_tangents(%a: i32, %b: tensor<2xindex>, %c: complex<i32>, %d: vector<2xi8>,
                            %e: tensor<*xf32>, %f: memref<2xf32>, %g: tensor<2xvector<2xf32>>) {
  return
}
