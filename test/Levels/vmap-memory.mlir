// Each example reads back what it wrote itself, however the memory is reached.
// RUN: %expect %s
// RUN: tensor-opt %s --tad-derive="function=seeded mode=vmap" 2>&1 | FileCheck %s

func.func private @srand48(i64)
func.func private @lrand48() -> i64

// Only the unknown effects of two external functions link the seed to the draw.
// CHECK: remark: batch level {{.*}} runs as a loop
// EXPECT: vmap ([1, 2, 1]) == [(((seed << 16 | 0x330E) * 0x5DEECE66D + 11) % 2**48) >> 17 for seed in (1, 2, 1)]
func.func @seeded(%seed: i64) -> i64 {
  call @srand48(%seed) : (i64) -> ()
  %draw = call @lrand48() : () -> i64
  return %draw : i64
}

// What is read before the write is a constant, with no error.
// EXPECT: grad (3.0) == 2
// EXPECT: vmap ([3.0, 4.0]) == [6, 8]
func.func @read_then_written(%x: f64) -> f64 {
  %two = arith.constant 2.0 : f64
  %cell = memref.alloca() : memref<f64>
  memref.store %two, %cell[] : memref<f64>
  %factor = memref.load %cell[] : memref<f64>
  %y = arith.mulf %x, %factor : f64
  memref.store %y, %cell[] : memref<f64>
  return %y : f64
}
