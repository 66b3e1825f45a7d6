// Tensors that upstream's bufferization would give one buffer unawares.
// RUN: %expect %s

// The copies outlast the clean-ups that another compiler may run.
// RUN: tensor-opt %s --tad-to-linalg --linalg-generalize-named-ops --canonicalize --cse -o %t
// RUN: tensor-run %t --function=thrice --input=[1,2] --input=1 -O0 | FileCheck %s
// CHECK:      [0. 4.]
// CHECK-NEXT: [2. 0.]
// CHECK-NEXT: [2. 4.]

!pair = tensor<2xf64>

func.func private @clear(%x: !pair, %at: index) -> !pair {
  %zero = arith.constant 0.0 : f64
  %y = tensor.insert %zero into %x[%at] : !pair
  return %y : !pair
}

// EXPECT: ([1, 2], 1) == [0, 4], [2, 0], [2, 4]
func.func @thrice(%x: !pair, %n: index) -> (!pair, !pair, !pair) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %square = arith.mulf %x, %x : !pair
  %negated = arith.negf %x : !pair
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %square, %c = %negated)
      -> (!pair, !pair, !pair) {
    %sum = arith.addf %a, %a : !pair
    scf.yield %sum, %sum, %sum : !pair, !pair, !pair
  }
  %first = call @clear(%r#0, %c0) : (!pair, index) -> !pair
  %second = call @clear(%r#1, %c1) : (!pair, index) -> !pair
  return %first, %second, %r#2 : !pair, !pair, !pair
}

// The transpose of the sum yields one gradient for both of its terms.
// EXPECT: grad ([1, 2], [3, 4], 1) == [0, 0], [6, 0]
func.func @in_the_transpose(%x: !pair, %y: !pair, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = call @clear(%x, %c0) : (!pair, index) -> !pair
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %start, %b = %y) -> (!pair, !pair) {
    %sum = arith.addf %a, %b : !pair
    %square = arith.mulf %sum, %sum : !pair
    scf.yield %square, %sum : !pair, !pair
  }
  %first = tensor.extract %r#0[%c0] : !pair
  return %first : f64
}

// EXPECT: ([1, 2], 1, True) == [0, 3], [2, 3]
func.func @through_a_branch(%x: !pair, %n: index, %same: i1) -> (!pair, !pair) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !pair
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %ones) -> (!pair, !pair) {
    %sum = linalg.add ins(%a, %b : !pair, !pair) outs(%ones : !pair) -> !pair
    %other = scf.if %same -> !pair {
      scf.yield %sum : !pair
    } else {
      %product = arith.mulf %a, %b : !pair
      scf.yield %product : !pair
    }
    scf.yield %sum, %other : !pair, !pair
  }
  %first = call @clear(%r#0, %c0) : (!pair, index) -> !pair
  return %first, %r#1 : !pair, !pair
}

// The condition's region writes to what it receives, which is %kept after one trip.
// EXPECT: ([1, 2], 1) == [1, 0], [1, 4]
func.func @round_a_while(%x: !pair, %n: index) -> (!pair, !pair) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %kept = arith.mulf %x, %x : !pair
  %r:2 = scf.while (%i = %c0, %a = %x) : (index, !pair) -> (index, !pair) {
    %cleared = func.call @clear(%a, %i) : (!pair, index) -> !pair
    %more = arith.cmpi ult, %i, %n : index
    scf.condition(%more) %i, %cleared : index, !pair
  } do {
  ^bb0(%i: index, %a: !pair):
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %kept : index, !pair
  }
  return %r#1, %kept : !pair, !pair
}

func.func private @square_twice(%x: !pair) -> (!pair, !pair) attributes {no_inline} {
  %square = arith.mulf %x, %x : !pair
  return %square, %square : !pair, !pair
}

// EXPECT: ([1, 2], 0) == [0, 4], [1, 4]
func.func @from_a_callee(%x: !pair, %at: index) -> (!pair, !pair) {
  %a, %b = call @square_twice(%x) : (!pair) -> (!pair, !pair)
  %first = call @clear(%a, %at) : (!pair, index) -> !pair
  return %first, %b : !pair, !pair
}

// RUN: tensor-opt %s --tad-lower-to-linalg | FileCheck %s --check-prefix=ARGUMENT
// ARGUMENT-LABEL: @argument_twice(
// ARGUMENT:       %[[COPY:.*]] = linalg.generic
// ARGUMENT:       return %arg0, %[[COPY]]
func.func private @argument_twice(%x: !pair) -> (!pair, !pair) attributes {no_inline} {
  return %x, %x : !pair, !pair
}

// EXPECT: ([1, 2], 0) == [0, 2], [1, 2]
func.func @back_from_a_callee(%x: !pair, %at: index) -> (!pair, !pair) {
  %a, %b = call @argument_twice(%x) : (!pair) -> (!pair, !pair)
  %first = call @clear(%a, %at) : (!pair, index) -> !pair
  return %first, %b : !pair, !pair
}
