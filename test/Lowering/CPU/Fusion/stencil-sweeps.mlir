// The gradients of two stencils in a row are not fused into one of twice the width.

// RUN: tensor-opt %s --tad-derive=mode=vjp --tad-to-loops=explain -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='computed from {{[3-9][0-9]}} others'

// CHECK: overlapping insertions fused

!Whole = tensor<1000xf32>
!Inner = tensor<998xf32>

func.func private @sweep(%u: !Whole, %v: !Whole) -> !Whole {
  %a = tensor.extract_slice %u[0] [998] [1] : !Whole to !Inner
  %b = tensor.extract_slice %u[1] [998] [1] : !Whole to !Inner
  %c = tensor.extract_slice %u[2] [998] [1] : !Whole to !Inner
  %two = arith.addf %a, %b : !Inner
  %three = arith.addf %two, %c : !Inner
  %w = tensor.insert_slice %three into %v[1] [998] [1] : !Inner into !Whole
  return %w : !Whole
}

func.func @main(%u: !Whole, %v: !Whole) -> (!Whole, !Whole) {
  %1 = call @sweep(%u, %v) : (!Whole, !Whole) -> !Whole
  %2 = call @sweep(%1, %u) : (!Whole, !Whole) -> !Whole
  return %2, %1 : !Whole, !Whole
}
