// RUN: tensor-opt %s --split-input-file --linalg-generalize-named-ops --tad-cpu-bubble-up-slices=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// The slice moves up through both ops, as far as the argument.
// CHECK-LABEL: func @chain
// CHECK:       %[[X:.*]] = tensor.extract_slice %arg0[10] [20] [1]
// CHECK:       %[[E:.*]] = linalg.generic {{.*}} ins(%[[X]] : tensor<20xf32>)
// CHECK:         math.exp
// CHECK:       %[[T:.*]] = linalg.generic {{.*}} ins(%[[E]] : tensor<20xf32>)
// CHECK:         math.tanh
// CHECK:       return %[[T]]
// WHY: remark: computed only for a slice: 80 B of 400 B
func.func @chain(%x: tensor<100xf32>) -> tensor<20xf32> {
  %empty = tensor.empty() : tensor<100xf32>
  %e = linalg.exp ins(%x : tensor<100xf32>) outs(%empty : tensor<100xf32>) -> tensor<100xf32>
  %t = linalg.tanh ins(%e : tensor<100xf32>) outs(%empty : tensor<100xf32>) -> tensor<100xf32>
  %s = tensor.extract_slice %t[10] [20] [1] : tensor<100xf32> to tensor<20xf32>
  return %s : tensor<20xf32>
}

// -----

// Ten outputs of a window of three need twelve inputs.
// CHECK-LABEL: func @window
// CHECK:       %[[X:.*]] = tensor.extract_slice %arg0[5] [12] [1]
// CHECK:       %[[INIT:.*]] = tensor.extract_slice %arg2[5] [10] [1]
// CHECK:       linalg.generic {{.*}} ins(%[[X]], %arg1 : {{.*}}) outs(%[[INIT]] : tensor<10xf32>)
func.func @window(%x: tensor<100xf32>, %w: tensor<3xf32>, %init: tensor<98xf32>) -> tensor<10xf32> {
  %c = linalg.conv_1d ins(%x, %w : tensor<100xf32>, tensor<3xf32>) outs(%init : tensor<98xf32>) -> tensor<98xf32>
  %s = tensor.extract_slice %c[5] [10] [1] : tensor<98xf32> to tensor<10xf32>
  return %s : tensor<10xf32>
}

// -----

// One row leaves one loop, and the index of the other is the row's number.
// CHECK-LABEL: func @row
// CHECK:       %[[ROW:.*]] = arith.addi %{{.*}}, %arg0
// CHECK:       linalg.generic {{.*}} iterator_types = ["parallel"]} outs(%{{.*}} : tensor<8xindex>)
// CHECK:         %[[J:.*]] = linalg.index 0
// CHECK:         arith.muli %[[ROW]], %[[J]]
func.func @row(%row: index) -> tensor<8xindex> {
  %empty = tensor.empty() : tensor<6x8xindex>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<6x8xindex>) {
  ^bb0(%out: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %p = arith.muli %i, %j : index
    linalg.yield %p : index
  } -> tensor<6x8xindex>
  %s = tensor.extract_slice %table[%row, 0] [1, 8] [1, 1] : tensor<6x8xindex> to tensor<8xindex>
  return %s : tensor<8xindex>
}

// -----

// CHECK-LABEL: func @other_user
// CHECK:       %[[E:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<100xf32>)
// CHECK:       tensor.extract_slice %[[E]]
// CHECK-NOT:   linalg.generic
func.func @other_user(%x: tensor<100xf32>) -> (tensor<20xf32>, tensor<100xf32>) {
  %e = linalg.exp ins(%x : tensor<100xf32>) outs(%x : tensor<100xf32>) -> tensor<100xf32>
  %s = tensor.extract_slice %e[10] [20] [1] : tensor<100xf32> to tensor<20xf32>
  return %s, %e : tensor<20xf32>, tensor<100xf32>
}
// WHY: remark: computed whole: it has other users or results

// -----

// CHECK-LABEL: func @strided
// CHECK:       %[[E:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<100xf32>)
// CHECK:       tensor.extract_slice %[[E]]
// WHY: remark: computed whole: the slice is strided or empty
func.func @strided(%x: tensor<100xf32>) -> tensor<20xf32> {
  %e = linalg.exp ins(%x : tensor<100xf32>) outs(%x : tensor<100xf32>) -> tensor<100xf32>
  %s = tensor.extract_slice %e[10] [20] [2] : tensor<100xf32> to tensor<20xf32>
  return %s : tensor<20xf32>
}

// -----

// CHECK-LABEL: func @reversed
// CHECK:       %[[R:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<100xf32>)
// CHECK:       tensor.extract_slice %[[R]]
// WHY: remark: computed whole: an index into an operand runs backwards or divides
func.func @reversed(%x: tensor<100xf32>, %init: tensor<100xf32>) -> tensor<20xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (99 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<100xf32>) outs(%init : tensor<100xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<100xf32>
  %s = tensor.extract_slice %r[10] [20] [1] : tensor<100xf32> to tensor<20xf32>
  return %s : tensor<20xf32>
}

// -----

// The check may fail outside the slice.
// CHECK-LABEL: func @checked
// CHECK:       %[[C:.*]] = linalg.generic {{.*}} outs(%arg0 : tensor<100xi1>)
// CHECK:       tensor.extract_slice %[[C]]
// WHY: remark: computed whole: it makes a run-time check of each element
func.func @checked(%x: tensor<100xi1>) -> tensor<20xi1> {
  %c = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<100xi1>) {
  ^bb0(%out: i1):
    cf.assert %out, "false"
    linalg.yield %out : i1
  } -> tensor<100xi1>
  %s = tensor.extract_slice %c[10] [20] [1] : tensor<100xi1> to tensor<20xi1>
  return %s : tensor<20xi1>
}
