// Valid programs that upstream's lowering gets wrong.
// RUN: %expect %s

// The fourteenth value of the counter, 130, does not fit its type.
// EXPECT: (1.0, 125) == 14
// EXPECT: value_and_grad (1.0, 125) == 14, 14
func.func @narrow_counter(%x: f64, %end: i8) -> f64 {
  %start = arith.constant 0 : i8
  %step = arith.constant 10 : i8
  %y = scf.for %i = %start to %end step %step iter_args(%sum = %x) -> f64 : i8 {
    %next = arith.addf %sum, %x : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// EXPECT: ([1, 2], [5, 6, 7, 8]) == [5, 1, 7, 2]
func.func @partly_written(%x: tensor<2xf64>, %old: tensor<4xf64>) -> tensor<4xf64> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i + 1)>],
                       iterator_types = ["parallel"]}
      ins(%x : tensor<2xf64>) outs(%old : tensor<4xf64>) {
  ^bb0(%element: f64, %unread: f64):
    linalg.yield %element : f64
  } -> tensor<4xf64>
  return %y : tensor<4xf64>
}

// RUN: tensor-opt %s --tad-to-linalg | not grep tensor.reshape
// EXPECT: ([[1, 2, 3], [4, 5, 6]], [3, 2]) == [[1, 2], [3, 4], [5, 6]]
func.func @reshape(%x: tensor<?x?xf64>, %shape: tensor<2xi32>) -> tensor<?x2xf64> {
  %y = tensor.reshape %x(%shape) : (tensor<?x?xf64>, tensor<2xi32>) -> tensor<?x2xf64>
  return %y : tensor<?x2xf64>
}

// Both results of the switch are one tensor, of which only the first is added to.
// EXPECT: ([1, 2], 2, 0.5) == 3.5, 0.5
func.func @aliased_cases(%terms: tensor<2xf64>, %case: index, %x: f64) -> (tensor<f64>, tensor<f64>) {
  %start = tensor.from_elements %x : tensor<f64>
  %negated = arith.negf %start : tensor<f64>
  %a, %b = scf.index_switch %case -> tensor<f64>, tensor<f64>
  case 0 {
    scf.yield %negated, %start : tensor<f64>, tensor<f64>
  }
  case 2 {
    scf.yield %start, %start : tensor<f64>, tensor<f64>
  }
  default {
    scf.yield %start, %negated : tensor<f64>, tensor<f64>
  }
  %sum = linalg.reduce {arith.addf} ins(%terms : tensor<2xf64>) outs(%a : tensor<f64>) dimensions = [0]
  return %sum, %b : tensor<f64>, tensor<f64>
}

// Upstream foresees one layout for both branches, and then makes two.
// EXPECT: (True, [[1, 2], [3, 4]], 1, 5) == [3, 4]
// EXPECT: (False, [[1, 2], [3, 4]], 1, 5) == [5]
func.func @two_layouts(%first: i1, %rows: tensor<?x?xf64>, %i: index, %x: f64) -> tensor<?xf64> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %rows, %c1 : tensor<?x?xf64>
  %row = tensor.extract_slice %rows[%i, 0] [1, %n] [1, 1] : tensor<?x?xf64> to tensor<?xf64>
  %y = scf.if %first -> tensor<?xf64> {
    scf.yield %row : tensor<?xf64>
  } else {
    %point = tensor.splat %x : tensor<f64>
    %one = tensor.expand_shape %point [] output_shape [1] : tensor<f64> into tensor<1xf64>
    %some = tensor.cast %one : tensor<1xf64> to tensor<?xf64>
    scf.yield %some : tensor<?xf64>
  }
  return %y : tensor<?xf64>
}

// EXPECT: ([1, 2], 2) == [16, 256]
// EXPECT: ([1, 2], 0) == [1, 16]
func.func @loops_that_give_tensors(%x: tensor<2xf64>, %n: index) -> tensor<2xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %twos = arith.constant dense<2.0> : tensor<2xf64>
  %power = affine.for %i = 0 to 2 iter_args(%v = %x) -> tensor<2xf64> {
    %square = arith.mulf %v, %v : tensor<2xf64>
    affine.yield %square : tensor<2xf64>
  }
  %factor = affine.if affine_set<()[n] : (n - 1 >= 0)>()[%n] -> tensor<2xf64> {
    %fours = arith.addf %twos, %twos : tensor<2xf64>
    affine.yield %fours : tensor<2xf64>
  } else {
    affine.yield %x : tensor<2xf64>
  }
  %y = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%power) -> tensor<2xf64> {
    scf.reduce(%factor : tensor<2xf64>) {
    ^bb0(%a: tensor<2xf64>, %b: tensor<2xf64>):
      %product = arith.mulf %a, %b : tensor<2xf64>
      scf.reduce.return %product : tensor<2xf64>
    }
  }
  return %y : tensor<2xf64>
}

// EXPECT: ([1.0, 2, 3], [5.0], True) == 3
// EXPECT: ([1.0, 2, 3], [5.0], False) == 1
func.func @one_successor_twice(%a: tensor<?xf64>, %b: tensor<?xf64>, %which: i1) -> index {
  %c0 = arith.constant 0 : index
  cf.cond_br %which, ^join(%a : tensor<?xf64>), ^join(%b : tensor<?xf64>)
^join(%picked: tensor<?xf64>):
  %size = tensor.dim %picked, %c0 : tensor<?xf64>
  return %size : index
}
