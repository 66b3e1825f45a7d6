// The trips of a loop look up different numbers of rows. The sparse gradient holds each lookup once, with no padding.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-autodiff | FileCheck %s

!Table = tensor<1000x2xf64>

// CHECK-LABEL: func @bags
// CHECK-NOT:   {{tensor<\?x\?}}
// CHECK:       tad.record {{.*}} grow
// CHECK-NOT:   {{tensor<\?x\?}}
// CHECK:       return
// EXPECT: (ones((1000, 2)), [7, 3, 3, 9, 7], [0, 1, 1, 5]) == [3, 7, 9], [[4, 4], [2, 2], [2, 2]]
// EXPECT: (ones((1000, 2)), [7], [0]) == zeros(0), zeros((0, 2))
func.func @bags(%table: !Table, %ids: tensor<?xi64>, %starts: tensor<?xi64>) -> (tensor<?xi64>, tensor<?x2xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0.0> : tensor<f64>
  %w = tad.watch %table level 1 : !Table
  %n = tensor.dim %starts, %c0 : tensor<?xi64>
  %loss = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %zero) -> tensor<f64> {
    %bag = arith.subi %i, %c1 : index
    %from64 = tensor.extract %starts[%bag] : tensor<?xi64>
    %to64 = tensor.extract %starts[%i] : tensor<?xi64>
    %from = arith.index_cast %from64 : i64 to index
    %to = arith.index_cast %to64 : i64 to index
    %size = arith.subi %to, %from : index
    %some = tensor.extract_slice %ids[%from] [%size] [1] : tensor<?xi64> to tensor<?xi64>
    %found = tad.embedding %w[%some] : !Table, tensor<?xi64> -> tensor<?x2xf64>
    %integer = arith.index_cast %bag : index to i64
    %weight = arith.sitofp %integer : i64 to f64
    %next = linalg.reduce ins(%found : tensor<?x2xf64>) outs(%sum : tensor<f64>) dimensions = [0, 1]
      (%x: f64, %s: f64) {
        %t = math.fma %x, %weight, %s : f64
        linalg.yield %t : f64
      }
    scf.yield %next : tensor<f64>
  }
  %g = tad.backward %loss wrt %w level 1 : tensor<f64> -> !Table
  %rows, %values = tad.unpack_rows %g : !Table -> tensor<?xi64>, tensor<?x2xf64>
  return %rows, %values : tensor<?xi64>, tensor<?x2xf64>
}

// Trip i looks up an i x (3 - i) corner of the ids: [[7, 3]], and then [[7], [9]].
// CHECK-LABEL: func @corners
// CHECK-NOT:   {{tad.record .*tensor<\?x\?x}}
// CHECK:       tad.record {{.*}} grow
// CHECK-NOT:   {{tad.record .*tensor<\?x\?x}}
// EXPECT: (ones((1000, 2)), [[7, 3, 1], [9, 5, 1], [1, 1, 1]]) == [3, 7, 9], [[1, 1], [3, 3], [2, 2]]
func.func @corners(%table: !Table, %ids: tensor<3x3xi64>) -> (tensor<?xi64>, tensor<?x2xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant dense<0.0> : tensor<f64>
  %w = tad.watch %table level 1 : !Table
  %loss = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %zero) -> tensor<f64> {
    %width = arith.subi %c3, %i : index
    %some = tensor.extract_slice %ids[0, 0] [%i, %width] [1, 1] : tensor<3x3xi64> to tensor<?x?xi64>
    %found = tad.embedding %w[%some] : !Table, tensor<?x?xi64> -> tensor<?x?x2xf64>
    %integer = arith.index_cast %i : index to i64
    %weight = arith.sitofp %integer : i64 to f64
    %next = linalg.reduce ins(%found : tensor<?x?x2xf64>) outs(%sum : tensor<f64>) dimensions = [0, 1, 2]
      (%x: f64, %s: f64) {
        %t = math.fma %x, %weight, %s : f64
        linalg.yield %t : f64
      }
    scf.yield %next : tensor<f64>
  }
  %g = tad.backward %loss wrt %w level 1 : tensor<f64> -> !Table
  %rows, %values = tad.unpack_rows %g : !Table -> tensor<?xi64>, tensor<?x2xf64>
  return %rows, %values : tensor<?xi64>, tensor<?x2xf64>
}
