// RUN: %expect %s

// Each small part is divided by its size, so that all its digits count.
// EXPECT: (1e-20) == 1, -sin(1), 1, 0, log(1e-20), 1, 1
func.func @near_the_axes(%tiny: f64) -> (f64, f64, f64, f64, f64, f64, f64) {
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %minusOne = arith.constant -1.0 : f64
  %nearZero = complex.create %zero, %tiny : complex<f64>
  %nearOne = complex.create %one, %tiny : complex<f64>
  %nearMinusOne = complex.create %minusOne, %tiny : complex<f64>
  %negative = complex.create %minusOne, %zero : complex<f64>
  %small = complex.create %tiny, %tiny : complex<f64>
  %sin = complex.sin %nearZero : complex<f64>
  %cos = complex.cos %nearOne : complex<f64>
  %tan = complex.tan %nearZero : complex<f64>
  %root = complex.sqrt %negative : complex<f64>
  %farLog = complex.log1p %nearMinusOne : complex<f64>
  %nearLog = complex.log1p %small : complex<f64>
  %p0 = complex.im %sin : complex<f64>
  %p1 = complex.im %cos : complex<f64>
  %p2 = complex.im %tan : complex<f64>
  %p3 = complex.re %root : complex<f64>
  %r4 = complex.re %farLog : complex<f64>
  %p5 = complex.re %nearLog : complex<f64>
  %p6 = complex.im %nearLog : complex<f64>
  %r0 = arith.divf %p0, %tiny : f64
  %r1 = arith.divf %p1, %tiny : f64
  %r2 = arith.divf %p2, %tiny : f64
  %r3 = arith.divf %p3, %tiny : f64
  %r5 = arith.divf %p5, %tiny : f64
  %r6 = arith.divf %p6, %tiny : f64
  return %r0, %r1, %r2, %r3, %r4, %r5, %r6 : f64, f64, f64, f64, f64, f64, f64
}

// EXPECT: (7.0, 1e20) == 7 - 2 * pi, 0, float32(tanh(7 + 7j).real)
func.func @nothing_cancels(%x: f64, %huge: f64) -> (f64, f64, f32) {
  %z = complex.create %x, %x : complex<f64>
  %w = complex.create %huge, %huge : complex<f64>
  %exp = complex.exp %z : complex<f64>
  %log = complex.log %exp : complex<f64>
  %angle = complex.im %log : complex<f64>
  %sum = complex.add %z, %w : complex<f64>
  %difference = complex.sub %sum, %w : complex<f64>
  %left = complex.im %difference : complex<f64>
  %single = arith.truncf %x : f64 to f32
  %narrow = complex.create %single, %single : complex<f32>
  %tanh = complex.tanh %narrow : complex<f32>
  %real = complex.re %tanh : complex<f32>
  return %angle, %left, %real : f64, f64, f32
}

// The bits of 2 and of 1.
// EXPECT: (0x400000003F800000) == 1, 2, 0x3F80000040000000
func.func @bitcast(%bits: i64) -> (f32, f32, i64) {
  %z = complex.bitcast %bits : i64 to complex<f32>
  %real = complex.re %z : complex<f32>
  %imag = complex.im %z : complex<f32>
  %swapped = complex.create %imag, %real : complex<f32>
  %back = complex.bitcast %swapped : complex<f32> to i64
  return %real, %imag, %back : f32, f32, i64
}
