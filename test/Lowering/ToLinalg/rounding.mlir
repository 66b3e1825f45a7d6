// Each rounding mode of a truncation: near 2048, where `f16` steps by 2, and beyond its range.
// RUN: %expect %s

!wide = tensor<7xf32>
!narrow = tensor<7xf16>

// EXPECT: ([2048, 2048.5, 2049, 2049.5, -2049, -2049.5, 1e5]) == [2048, 2050, 2050, 2050, -2048, -2048, inf]
func.func @upward(%x: !wide) -> !narrow {
  %y = arith.truncf %x upward : !wide to !narrow
  return %y : !narrow
}

// EXPECT: ([2048, 2048.5, 2049, 2049.5, -2049, -2048.5, 1e5]) == [2048, 2048, 2048, 2048, -2050, -2050, 65504]
func.func @downward(%x: !wide) -> !narrow {
  %y = arith.truncf %x downward : !wide to !narrow
  return %y : !narrow
}

// EXPECT: ([2048, 2051, 2049.5, -2049.5, -1e5, inf, nan]) == [2048, 2050, 2048, -2048, -65504, inf, nan]
func.func @toward_zero(%x: !wide) -> !narrow {
  %y = arith.truncf %x toward_zero : !wide to !narrow
  return %y : !narrow
}

// EXPECT: ([2048, 2048.5, 2049, 2051, -2049, 65505, 1e5]) == [2048, 2048, 2050, 2052, -2050, 65504, inf]
func.func @to_nearest_away(%x: !wide) -> !narrow {
  %y = arith.truncf %x to_nearest_away : !wide to !narrow
  return %y : !narrow
}

// EXPECT: (16777217) == 16777216, 16777218
func.func @scalar(%x: f64) -> (f32, f32) {
  %even = arith.truncf %x to_nearest_even : f64 to f32
  %up = arith.truncf %x upward : f64 to f32
  return %even, %up : f32, f32
}
