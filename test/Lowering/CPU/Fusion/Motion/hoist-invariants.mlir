// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-hoist-invariants=explain 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// The loop may not run, and then the index and the divisor may be invalid.
// CHECK-LABEL: func @may_not_run
// CHECK:       math.exp
// CHECK:       scf.for
// CHECK-NEXT:    tensor.extract
// CHECK-NEXT:    arith.remui
// WHY: remark: hoisted out of a loop
func.func @may_not_run(%x: tensor<8xf32>, %k: index, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<8xf32> {
    %e = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
    %element = tensor.extract %e[%k] : tensor<8xf32>
    %j = arith.remui %k, %n : index
    %next = tensor.insert %element into %t[%j] : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: func @always_runs
// CHECK:       tensor.extract
// CHECK-NEXT:  scf.for
func.func @always_runs(%x: tensor<8xf32>, %k: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.for %i = %c0 to %c8 step %c1 iter_args(%t = %x) -> tensor<8xf32> {
    %element = tensor.extract %x[%k] : tensor<8xf32>
    %next = tensor.insert %element into %t[%i] : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// The check may be what makes the sizes agree and the index valid.
// CHECK-LABEL: func @checked
// CHECK:       scf.for
// CHECK-NEXT:    cf.assert
// CHECK-NEXT:    tensor.extract
// CHECK-NEXT:    linalg.generic
func.func @checked(%x: tensor<?xf32>, %y: tensor<?xf32>, %k: index, %ok: i1) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.for %i = %c0 to %c8 step %c1 iter_args(%t = %x) -> tensor<?xf32> {
    cf.assert %ok, "bad sizes"
    %element = tensor.extract %x[%k] : tensor<?xf32>
    %sum = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
    %next = tensor.insert %element into %sum[%i] : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
