// Calls of <complex.h>, and the division that Flang calls.
// RUN: %expect %s
// RUN: tensor-opt %s --tad-lift-libm-calls | FileCheck %s

!c = complex<f32>
!z = complex<f64>
func.func private @cabs(!z) -> f64
func.func private @carg(!z) -> f64
func.func private @creal(!z) -> f64
func.func private @cimag(!z) -> f64
func.func private @conj(!z) -> !z
func.func private @cexp(!z) -> !z
func.func private @clog(!z) -> !z
func.func private @csqrt(!z) -> !z
func.func private @cpow(!z, !z) -> !z
func.func private @csin(!z) -> !z
func.func private @ccos(!z) -> !z
func.func private @ctan(!z) -> !z
func.func private @csinh(!z) -> !z
func.func private @ccosh(!z) -> !z
func.func private @ctanh(!z) -> !z
func.func private @__divdc3(f64, f64, f64, f64) -> !z
func.func private @cexpf(!c) -> !c
func.func private @__divsc3(f32, f32, f32, f32) -> !c
func.func private @csinf(!z) -> !z

// CHECK-LABEL: @parts
// CHECK-NOT: call
// EXPECT: jvp (3 + 4j, 1j) == 5, angle(3 + 4j), (3 - 4j), 0.8, 0.12, -1j
func.func @parts(%z: !z) -> (f64, f64, !z) {
  %size = call @cabs(%z) : (!z) -> f64
  %angle = call @carg(%z) : (!z) -> f64
  %bar = call @conj(%z) : (!z) -> !z
  return %size, %angle, %bar : f64, f64, !z
}

// EXPECT: jvp (2j, 1 + 0j) == exp(2j), log(2j), 1 + 1j, (2j)**2j, exp(2j), -0.5j, 0.25 - 0.25j, (2j)**2j * (log(2j) + 1)
func.func @powers(%z: !z) -> (!z, !z, !z, !z) {
  %exp = call @cexp(%z) : (!z) -> !z
  %log = call @clog(%z) : (!z) -> !z
  %root = call @csqrt(%z) : (!z) -> !z
  %power = call @cpow(%z, %z) : (!z, !z) -> !z
  return %exp, %log, %root, %power : !z, !z, !z, !z
}

// EXPECT: jvp (1 + 2j, 1 + 0j) == sin(1 + 2j), cos(1 + 2j), tan(1 + 2j), cos(1 + 2j), -sin(1 + 2j), cos(1 + 2j)**-2
func.func @circular(%z: !z) -> (!z, !z, !z) {
  %sin = call @csin(%z) : (!z) -> !z
  %cos = call @ccos(%z) : (!z) -> !z
  %tan = call @ctan(%z) : (!z) -> !z
  return %sin, %cos, %tan : !z, !z, !z
}

// EXPECT: jvp (1 + 2j, 1 + 0j) == sinh(1 + 2j), cosh(1 + 2j), tanh(1 + 2j), cosh(1 + 2j), sinh(1 + 2j), cosh(1 + 2j)**-2
func.func @hyperbolic(%z: !z) -> (!z, !z, !z) {
  %sinh = call @csinh(%z) : (!z) -> !z
  %cosh = call @ccosh(%z) : (!z) -> !z
  %tanh = call @ctanh(%z) : (!z) -> !z
  return %sinh, %cosh, %tanh : !z, !z, !z
}

// z / (2 + i Re z)
// EXPECT: jvp (2 + 4j, 1j) == 1.5 + 0.5j, 0.25 + 0.25j
func.func @quotient(%z: !z) -> !z {
  %two = arith.constant 2.0 : f64
  %x = call @creal(%z) : (!z) -> f64
  %y = call @cimag(%z) : (!z) -> f64
  %q = call @__divdc3(%x, %y, %two, %x) : (f64, f64, f64, f64) -> !z
  return %q : !z
}

// exp(x / i)
// EXPECT: jvp (float32(0), float32(1)) == 1 + 0j, -1j
func.func @floats(%x: f32) -> !c {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %q = call @__divsc3(%x, %zero, %zero, %one) : (f32, f32, f32, f32) -> !c
  %exp = call @cexpf(%q) : (!c) -> !c
  return %exp : !c
}

// CHECK-LABEL: @wrong_type
// CHECK-NEXT: call @csinf
func.func @wrong_type(%z: !z) -> !z {
  %y = call @csinf(%z) : (!z) -> !z
  return %y : !z
}

!floats = vector<2xf32>
llvm.func @__mulsc3(f32, f32, f32, f32) -> !floats
llvm.func @cabsf(!floats) -> f32

// As clang passes a `float complex`. The result is |z z| = x^2 + y^2.
// EXPECT: value_and_grad (3.0, 4.0) == 25, 6, 8
func.func @in_one_register(%x: f32, %y: f32) -> f32 {
  %square = llvm.call @__mulsc3(%x, %y, %x, %y) : (f32, f32, f32, f32) -> !floats
  %length = llvm.call @cabsf(%square) : (!floats) -> f32
  return %length : f32
}
