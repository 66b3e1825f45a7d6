// Which loop is vectorized, how wide, and in which order the loops run.

// DEFINE: %{lower} = tensor-opt %s --split-input-file --tad-cpu-prepare
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=znver4" | FileCheck %s --check-prefix=AVX512

// Two whole vectors, and a tail of three that is as narrow as it can be. Only AVX-512
// stores under a mask; otherwise two stores overlap.
// CHECK-LABEL: func.func @tail
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c16{{.*}} step %c8
//       CHECK:     arith.negf %{{.*}} : vector<8xf32>
//       CHECK:   llvm.intr.masked.load
//       CHECK:   arith.negf %{{.*}} : vector<4xf32>
//       CHECK:   vector.shuffle {{.*}} [0, 1]
//       CHECK:   llvm.store
//       CHECK:   vector.shuffle {{.*}} [1, 2]
//       CHECK:   llvm.store
// AVX512-LABEL: func.func @tail
//       AVX512:   arith.negf %{{.*}} : vector<16xf32>
//       AVX512:   arith.negf %{{.*}} : vector<4xf32>
//       AVX512:   llvm.intr.masked.store
func.func @tail(%x: tensor<19xf32>) -> tensor<19xf32> {
  %y = linalg.negf ins(%x : tensor<19xf32>) outs(%x : tensor<19xf32>) -> tensor<19xf32>
  return %y : tensor<19xf32>
}

// -----

// With AVX-512, a large body is emitted once, and every step is masked.
// AVX512-LABEL: func.func @folded_tail
//   AVX512-NOT:   math.erf
//       AVX512:   llvm.intr.masked.load
//       AVX512:   math.erf
//   AVX512-NOT:   math.erf
// CHECK-LABEL: func.func @folded_tail
// CHECK-COUNT-2: math.erf
func.func @folded_tail(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.map ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) (%a: f32, %out: f32) {
    %b = math.erf %a : f32
    %c = math.exp %b : f32
    %d = math.sin %c : f32
    %e = math.log %d : f32
    linalg.yield %e : f32
  }
  return %y : tensor<?xf32>
}

// -----

// A sum takes four registers to hide the latency of the addition, and reduces them as a tree.
// CHECK-LABEL: func.func @row_sums
//   CHECK-NOT:   @tad.kernel.fill
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c100{{.*}} step %c1
//       CHECK:     scf.for %{{.*}} = %c0{{.*}} to %c256{{.*}} step %c32{{.*}} -> (vector<32xf32>)
//       CHECK:     arith.addf {{.*}} : vector<16xf32>
//       CHECK:     arith.addf {{.*}} : vector<2xf32>
//       CHECK:     llvm.store {{.*}} : f32
func.func @row_sums(%x: tensor<100x256xf32>) -> tensor<100xf32> {
  %zeros = arith.constant dense<0.0> : tensor<100xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<100x256xf32>) outs(%zeros : tensor<100xf32>) dimensions = [1]
  return %sums : tensor<100xf32>
}

// -----

// A row of 40 would leave most of a second step of 32 idle, so it takes fewer registers.
// CHECK-LABEL: func.func @short_rows
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c40{{.*}} step %c8{{.*}} -> (vector<8xf32>)
func.func @short_rows(%x: tensor<100x40xf32>) -> tensor<100xf32> {
  %zeros = arith.constant dense<0.0> : tensor<100xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<100x40xf32>) outs(%zeros : tensor<100xf32>) dimensions = [1]
  return %sums : tensor<100xf32>
}

// -----

// Rows of two are not worth a horizontal reduction each, so the outer loop is vectorized. Its lanes are
// near enough to be picked out of two loads.
// CHECK-LABEL: func.func @outer_loop
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c128{{.*}} step %c32
//       CHECK:     scf.for %{{.*}} = %c0{{.*}} to %c2{{.*}} -> (vector<32xf32>)
//       CHECK:       %[[LOW:.*]] = llvm.load {{.*}} -> vector<32xf32>
//       CHECK:       %[[HIGH:.*]] = llvm.load {{.*}} -> vector<32xf32>
//       CHECK:       vector.shuffle %[[LOW]], %[[HIGH]] [0, 2, 4, {{.*}}, 30, 33, 35, {{.*}}, 63]
//   CHECK-NOT:       gather
func.func @outer_loop(%x: tensor<128x2xf32>) -> tensor<128xf32> {
  %zeros = arith.constant dense<0.0> : tensor<128xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<128x2xf32>) outs(%zeros : tensor<128xf32>) dimensions = [1]
  return %sums : tensor<128xf32>
}

// -----

// Lanes that are far apart are gathered.
// CHECK-LABEL: func.func @far_lanes
//       CHECK:   llvm.intr.masked.gather
func.func @far_lanes(%x: tensor<2048xf32>, %init: tensor<128xf32>) -> tensor<128xf32> {
  %some = tensor.extract_slice %x[0] [128] [16] : tensor<2048xf32> to tensor<128xf32>
  %y = linalg.map {math.exp} ins(%some : tensor<128xf32>) outs(%init : tensor<128xf32>)
  return %y : tensor<128xf32>
}

// -----

// One vector covers a row, so four rows at a time hide the latency of its additions.
// CHECK-LABEL: func.func @narrow_columns
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c1000{{.*}} step %c4{{.*}} -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
//       CHECK:   scf.for %{{.*}} = %c1000{{.*}} to %c1003{{.*}} step %c1{{.*}} -> (vector<4xf32>)
func.func @narrow_columns(%x: tensor<1003x4xf32>) -> tensor<4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<1003x4xf32>) outs(%zeros : tensor<4xf32>) dimensions = [0]
  return %sums : tensor<4xf32>
}

// -----

// A short reduction moves inside the vectorized loop, and stays in registers.
// CHECK-LABEL: func.func @short_columns
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c4096{{.*}} step %c32
//       CHECK:     scf.for %{{.*}} = %c0{{.*}} to %c20{{.*}} -> (vector<32xf32>)
func.func @short_columns(%x: tensor<20x4096xf32>) -> tensor<4096xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4096xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<20x4096xf32>) outs(%zeros : tensor<4096xf32>) dimensions = [0]
  return %sums : tensor<4096xf32>
}

// -----

// A long one stays outside, so that memory is read in order. The sums are then in memory.
// CHECK-LABEL: func.func @long_columns
//       CHECK:   call @tad.kernel.fill_4096xf32
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c200{{.*}} step %c1
//       CHECK:     scf.for %{{.*}} = %c0{{.*}} to %c4096{{.*}} step %c32
func.func @long_columns(%x: tensor<200x4096xf32>) -> tensor<4096xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4096xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<200x4096xf32>) outs(%zeros : tensor<4096xf32>) dimensions = [0]
  return %sums : tensor<4096xf32>
}

// -----

// Unless one vector holds them all.
// CHECK-LABEL: func.func @single_step
//   CHECK-NOT:   @tad.kernel.fill
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c100000{{.*}} -> (vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
func.func @single_step(%x: tensor<100000x8xf32>) -> tensor<8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<100000x8xf32>) outs(%zeros : tensor<8xf32>) dimensions = [0]
  return %sums : tensor<8xf32>
}

// -----

// A long sum is added up in blocks of 512 vectors.
// CHECK-LABEL: func.func @blocked_sum
//       CHECK:   scf.for {{.*}} step %c16384{{.*}} iter_args(%[[TOTAL:.*]] = %[[ZERO:[^)]*]])
//       CHECK:     %[[BLOCK:.*]] = scf.for {{.*}} step %c32{{.*}} iter_args(%{{.*}} = %[[ZERO]])
//       CHECK:     arith.addf %[[TOTAL]], %[[BLOCK]]
func.func @blocked_sum(%x: tensor<65536xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce {arith.addf} ins(%x : tensor<65536xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

// A recurrence is not associative, and stays scalar.
// CHECK-LABEL: func.func @ordered
//   CHECK-NOT:   vector<
//       CHECK:   arith.mulf {{.*}} : f32
//   CHECK-NOT:   vector<
func.func @ordered(%x: tensor<64xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.reduce ins(%x : tensor<64xf32>) outs(%start : tensor<f32>) dimensions = [0] (%a: f32, %old: f32) {
    %scaled = arith.mulf %old, %a : f32
    %new = arith.addf %scaled, %a : f32
    linalg.yield %new : f32
  }
  return %y : tensor<f32>
}

// -----

// The widest float in the body sets the number of lanes. Invariant ops leave the loop.
// CHECK-LABEL: func.func @wide_body
//       CHECK:   vector.broadcast %{{.*}} : f64 to vector<4xf64>
//       CHECK:   scf.for {{.*}} step %c4
func.func @wide_body(%x: tensor<64xf32>, %factor: f64) -> tensor<64xf32> {
  %y = linalg.map ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) (%a: f32, %out: f32) {
    %wide = arith.extf %a : f32 to f64
    %scaled = arith.mulf %wide, %factor : f64
    %narrow = arith.truncf %scaled : f64 to f32
    linalg.yield %narrow : f32
  }
  return %y : tensor<64xf32>
}

// -----

// The number of lanes is a power of two, although three `f80`s would fit in a register.
// CHECK-LABEL: func.func @odd_floats
//       CHECK:   arith.mulf {{.*}} : vector<4xf80>
func.func @odd_floats(%x: tensor<?xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce ins(%x : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0] (%a: f32, %old: f32) {
    %wide = arith.extf %a : f32 to f80
    %square = arith.mulf %wide, %wide : f80
    %narrow = arith.truncf %square : f80 to f32
    %new = arith.addf %old, %narrow : f32
    linalg.yield %new : f32
  }
  return %sum : tensor<f32>
}

// -----

// A chain of 64-bit products takes four registers at a time, to hide its latency.
// CHECK-LABEL: func.func @hash
//       CHECK:   scf.for %{{.*}} = %c0{{.*}} to %c1024{{.*}} step %c16
//       CHECK:     arith.muli %{{.*}} : vector<16xi64>
func.func @hash(%x: tensor<1024xi64>) -> tensor<1024xi64> {
  %empty = tensor.empty() : tensor<1024xi64>
  %y = linalg.map ins(%x : tensor<1024xi64>) outs(%empty : tensor<1024xi64>) (%a: i64, %out: i64) {
    %b = arith.muli %a, %a : i64
    %c = arith.muli %b, %b : i64
    %d = arith.muli %c, %c : i64
    %e = arith.muli %d, %d : i64
    linalg.yield %e : i64
  }
  return %y : tensor<1024xi64>
}
