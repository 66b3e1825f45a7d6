func.func @cube(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  %cube = arith.mulf %square, %y /* ÿ : f64
  return %cube : f64
}