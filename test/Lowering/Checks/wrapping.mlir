// Integers wrap, at every width, and no check is left out on the belief that they do not.
// RUN: %expect %s

// DEFINE: %{flags} =
// DEFINE: %{fails} = not tensor-run %s --input=[1,2,3,4] %{flags} 2>&1 | FileCheck %s && \
// DEFINE:   not tensor-run %s --input=[1,2,3,4] %{flags} -O0 2>&1 | FileCheck %s
// CHECK: error: {{.*}}index {{.*}}is out of range

// REDEFINE: %{flags} = --function=guard --input=9223372036854775806
// RUN: %{fails}
// EXPECT: ([1.0, 2, 3, 4], 1) == 2
func.func @guard(%x: tensor<4xf64>, %i: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %ahead = arith.addi %i, %c2 : index
  %fits = arith.cmpi sle, %ahead, %c4 : index
  %natural = arith.cmpi sge, %i, %c0 : index
  %both = arith.andi %fits, %natural : i1
  %y = scf.if %both -> f64 {
    %element = tensor.extract %x[%i] : tensor<4xf64>
    scf.yield %element : f64
  } else {
    %none = arith.constant 0.0 : f64
    scf.yield %none : f64
  }
  return %y : f64
}

// REDEFINE: %{flags} = --function=square --input=50000
// RUN: %{fails}
// EXPECT: ([1.0, 2, 3, 4], 5) == 4
func.func @square(%x: tensor<4xf64>, %k: i32) -> f64 {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  %natural = arith.maxsi %k, %c0 : i32
  %square = arith.muli %natural, %natural : i32
  %clamped = arith.minsi %square, %c3 : i32
  %i = arith.index_cast %clamped : i32 to index
  %y = tensor.extract %x[%i] : tensor<4xf64>
  return %y : f64
}

// REDEFINE: %{flags} = --function=truncated --input=4294967295
// RUN: %{fails}
// EXPECT: ([1.0, 2, 3, 4], 2**32 + 1) == 2
func.func @truncated(%x: tensor<4xf64>, %k: i64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c3 = arith.constant 3 : i32
  %natural = arith.maxsi %k, %c0 : i64
  %low = arith.trunci %natural : i64 to i32
  %clamped = arith.minsi %low, %c3 : i32
  %i = arith.index_cast %clamped : i32 to index
  %y = tensor.extract %x[%i] : tensor<4xf64>
  return %y : f64
}

// REDEFINE: %{flags} = --function=scaled --input=2305843009213693953
// RUN: %{fails}
func.func @scaled(%x: tensor<4xf64>, %k: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %natural = arith.maxsi %k, %c0 : index
  %c4 = arith.constant 4 : index
  %times = arith.muli %natural, %c4 : index
  %i = arith.minsi %times, %c3 : index
  %y = tensor.extract %x[%i] : tensor<4xf64>
  return %y : f64
}

// The step after the only trip takes the counter round to below the bound.
// EXPECT: ([1.0, 2, 3, 4], 2**63 - 1) == 2
// EXPECT: ([1.0, 2, 3, 4], 2) == 6
// EXPECT: grad ([1.0, 2, 3, 4], 2**63 - 1) == [0, 1, 0, 0]
func.func @long_step(%x: tensor<4xf64>, %step: index) -> f64 {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f64
  %y = scf.for %i = %c1 to %c4 step %step iter_args(%sum = %zero) -> f64 {
    %element = tensor.extract %x[%i] : tensor<4xf64>
    %next = arith.addf %sum, %element : f64
    scf.yield %next : f64
  }
  return %y : f64
}

// EXPECT: (2**32) == 30
// EXPECT: (-1) == 30
// EXPECT: (1) == 20
func.func @wide_key(%key: index) -> i32 {
  %y = scf.index_switch %key -> i32
  case 0 {
    %first = arith.constant 10 : i32
    scf.yield %first : i32
  }
  case 1 {
    %second = arith.constant 20 : i32
    scf.yield %second : i32
  }
  default {
    %other = arith.constant 30 : i32
    scf.yield %other : i32
  }
  return %y : i32
}

// EXPECT: value_and_grad (3.0, 7) == -3, -1
// EXPECT: value_and_grad (3.0, 2**32 + 7) == 9, 6
// EXPECT: value_and_grad (3.0, 2**33 + 7) == 3, 1
func.func @wide_cases(%x: f64, %key: index) -> f64 {
  %y = scf.index_switch %key -> f64
  case 4294967303 {
    %square = arith.mulf %x, %x : f64
    scf.yield %square : f64
  }
  case 7 {
    %negated = arith.negf %x : f64
    scf.yield %negated : f64
  }
  default {
    scf.yield %x : f64
  }
  return %y : f64
}

// An indexing map that wraps, or takes a remainder, is not extreme at the corners.
// REDEFINE: %{flags} = --function=rotated --input=6xf64
// RUN: %{fails}
// EXPECT: ([1.0, 2, 3, 4], zeros(1)) == [4]
func.func @rotated(%x: tensor<4xf64>, %room: tensor<?xf64>) -> tensor<?xf64> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> ((i + 3) mod 5)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : tensor<4xf64>) outs(%room : tensor<?xf64>) {
  ^bb0(%element: f64, %unused: f64):
    linalg.yield %element : f64
  } -> tensor<?xf64>
  return %y : tensor<?xf64>
}

// REDEFINE: %{flags} = --function=repeated
// RUN: %{fails}
func.func @repeated(%x: tensor<4xf64>) -> tensor<6xf64> {
  %room = tensor.empty() : tensor<6xf64>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 5)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : tensor<4xf64>) outs(%room : tensor<6xf64>) {
  ^bb0(%element: f64, %unused: f64):
    linalg.yield %element : f64
  } -> tensor<6xf64>
  return %y : tensor<6xf64>
}

// REDEFINE: %{flags} = --function=far_apart --input=5xf64
// RUN: %{fails}
// EXPECT: ([1.0, 2, 3, 4], zeros(1)) == [1]
func.func @far_apart(%x: tensor<4xf64>, %room: tensor<?xf64>) -> tensor<?xf64> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i * 4611686018427387904)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : tensor<4xf64>) outs(%room : tensor<?xf64>) {
  ^bb0(%element: f64, %unused: f64):
    linalg.yield %element : f64
  } -> tensor<?xf64>
  return %y : tensor<?xf64>
}
