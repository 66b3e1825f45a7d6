// Only `ReifyRankedShapedTypeOpInterface` describes the sizes of `tosa.transpose` and
// `bufferization.alloc_tensor`.
// RUN: tensor-opt %s --tad-simplify | FileCheck %s --check-prefix=SIMPLIFY
// RUN: tensor-opt %s --tad-insert-checks | FileCheck %s --check-prefix=INSERT
// RUN: tensor-opt %s --tad-check-arguments | FileCheck %s --check-prefix=ARGUMENTS

!matrix = tensor<?x?xf32>

// SIMPLIFY-LABEL: @size(
// SIMPLIFY-SAME:    %[[X:.*]]: tensor<?x?xf32>
// SIMPLIFY-NEXT:    %[[C1:.*]] = arith.constant 1
// SIMPLIFY:         %[[N:.*]] = tensor.dim %[[X]], %[[C1]]
// SIMPLIFY-NEXT:    return %[[N]]
func.func @size(%x: !matrix) -> index {
  %c0 = arith.constant 0 : index
  %copy = bufferization.alloc_tensor() copy(%x) : !matrix
  %y = tosa.transpose %copy {perms = array<i32: 1, 0>} : (!matrix) -> !matrix
  %n = tensor.dim %y, %c0 : !matrix
  return %n : index
}

// The rows of the transpose are the columns of %x, so nothing is added.
// INSERT-LABEL: @proved(
// INSERT-NEXT:    arith.constant 0
// INSERT-NEXT:    arith.constant 1
// INSERT-NEXT:    tosa.transpose
// INSERT-NEXT:    tensor.dim
// INSERT-NEXT:    scf.for
// INSERT-NEXT:      tensor.extract
// INSERT-NEXT:    }
// INSERT-NEXT:    return
func.func @proved(%x: tensor<4x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<4x?xf32>) -> tensor<?x4xf32>
  %n = tensor.dim %x, %c1 : tensor<4x?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %element = tensor.extract %y[%i, %c1] : tensor<?x4xf32>
  }
  return
}

// INSERT-LABEL: @wrong_dimension(
// INSERT:         cf.assert {{.*}} out of range in dimension 0
// INSERT-NOT:     cf.assert
// INSERT:         return
func.func @wrong_dimension(%x: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (!matrix) -> !matrix
  %n = tensor.dim %x, %c0 : !matrix
  scf.for %i = %c0 to %n step %c1 {
    %element = tensor.extract %y[%i, %i] : !matrix
  }
  return
}

// A size of 0 or more has been checked for, so `%n - 1` cannot wrap.
// INSERT-LABEL: @allocated(
// INSERT:         bufferization.alloc_tensor
// INSERT-NOT:     cf.assert
// INSERT:         return
func.func @allocated(%size: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = bufferization.alloc_tensor(%size) : tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %last = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %last step %c1 {
    %next = arith.addi %i, %c1 : index
    %element = tensor.extract %y[%next] : tensor<?xf32>
  }
  return
}

// The gradient does not use %y, whose size is checked against that of %x.
// ARGUMENTS-LABEL: @gradient(
// ARGUMENTS-SAME:    %[[X:.*]]: tensor<?xf32>, %[[Y:.*]]: tensor<?xf32>
// ARGUMENTS-DAG:     %[[M:.*]] = tensor.dim %[[X]]
// ARGUMENTS-DAG:     %[[N:.*]] = tensor.dim %[[Y]]
// ARGUMENTS:         %[[SAME:.*]] = arith.cmpi eq, %[[N]], %[[M]]
// ARGUMENTS-NEXT:    cf.assert %[[SAME]], "shapes disagree
// ARGUMENTS-NEXT:    arith.addf
func.func @gradient(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %watched = tad.watch %x level 1 : tensor<?xf32>
  %copy = bufferization.alloc_tensor() copy(%y) : tensor<?xf32>
  %sum = arith.addf %watched, %copy : tensor<?xf32>
  %first = tensor.extract %sum[%c0] : tensor<?xf32>
  %gradient = tad.backward %first wrt %watched level 1 : f32 -> tensor<?xf32>
  return %gradient : tensor<?xf32>
}
