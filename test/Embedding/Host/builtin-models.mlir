// What the builtin types build for a host that scales and conjugates them.

// RUN: probe-opt %s --lower-probe | tensor-run - | FileCheck %s

func.func @main() -> (f64, f64, f32, f32, f16, f64, f64) {
  %c1 = arith.constant 1 : index
  %three = arith.constant 3.0 : f32
  %half = arith.constant 0.5 : f64

  // CHECK: {{^}}9.0
  // CHECK-NEXT: {{^}}-12.0
  %z = complex.constant [1.5, 2.0] : complex<f64>
  %zs = tensor.splat %z : tensor<2xcomplex<f64>>
  %doubled = probe.add %zs, %zs : tensor<2xcomplex<f64>>
  %scaled = probe.scale %doubled, %three : tensor<2xcomplex<f64>>, f32
  %conjugates = probe.conj %scaled : tensor<2xcomplex<f64>>
  %w = tensor.extract %conjugates[%c1] : tensor<2xcomplex<f64>>
  %re = complex.re %w : complex<f64>
  %im = complex.im %w : complex<f64>

  // CHECK-NEXT: {{^}}1.0
  // CHECK-NEXT: {{^}}-2.0
  %v = arith.constant dense<[2.0, -4.0]> : vector<2xf32>
  %halved = probe.scale %v, %half : vector<2xf32>, f64
  %same = probe.conj %halved : vector<2xf32>
  %v0 = vector.extract %same[0] : f32 from vector<2xf32>
  %v1 = vector.extract %same[1] : f32 from vector<2xf32>

  // CHECK-NEXT: {{^}}6.0
  %h = arith.constant 2.0 : f16
  %brain = arith.constant 3.0 : bf16
  %product = probe.scale %h, %brain : f16, bf16

  // Zero wins, in each part.
  // CHECK-NEXT: {{^}}0.0
  // CHECK-NEXT: {{^}}inf
  %infinity = arith.constant 0x7FF0000000000000 : f64
  %i = complex.constant [0.0, 1.0] : complex<f64>
  %far = probe.scale %i, %infinity : complex<f64>, f64
  %far_re = complex.re %far : complex<f64>
  %far_im = complex.im %far : complex<f64>
  return %re, %im, %v0, %v1, %product, %far_re, %far_im : f64, f64, f32, f32, f16, f64, f64
}
