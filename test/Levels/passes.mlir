// Each pass removes levels of its own kind, while the highest is one.

// RUN: tensor-opt %s --tad-autograd | FileCheck %s --check-prefixes=REVERSE,FORWARD,BATCH
// RUN: tensor-opt %s --tad-forward-ad | FileCheck %s --check-prefixes=REVERSE,BATCH --implicit-check-not=dual
// RUN: tensor-opt %s --tad-forward-ad --tad-autograd | FileCheck %s --check-prefix=BATCH --implicit-check-not=tad.watch
// RUN: tensor-opt %s --tad-forward-ad --tad-autograd --tad-vmap | FileCheck %s --check-prefix=NONE --implicit-check-not=level
// RUN: tensor-opt %s --tad-remove-levels | FileCheck %s --check-prefix=NONE --implicit-check-not=level
// RUN: tensor-opt %s --inline | FileCheck %s --check-prefix=INLINE
// RUN: %expect %s

// BATCH:   tad.batch
// REVERSE: tad.watch
// FORWARD: tad.make_dual
// NONE:    math.sin {{.*}} : tensor<3xf64>
// EXPECT: ([1.0, 2.0, 3.0]) == -sin([1, 2, 3])
func.func @nest(%xs: tensor<3xf64>) -> tensor<3xf64> {
  %one = arith.constant 1.0 : f64
  %x = tad.batch %xs axis 0 level 1 : tensor<3xf64> -> f64
  %w = tad.watch %x level 2 : f64
  %d = tad.make_dual %w, %one level 3 : f64
  %y = math.sin %d : f64
  %y0, %dy = tad.unpack_dual %y level 3 : f64
  %g = tad.backward %dy wrt %w level 2 : f64 -> f64
  %gs = tad.unbatch %g axis 0 level 1 : f64 -> tensor<3xf64>
  return %gs : tensor<3xf64>
}

// A function that holds a level refuses inlining.
// INLINE: call @nest
func.func @caller(%xs: tensor<3xf64>) -> tensor<3xf64> {
  %ys = call @nest(%xs) : (tensor<3xf64>) -> tensor<3xf64>
  return %ys : tensor<3xf64>
}
