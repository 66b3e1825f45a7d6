// A cast is folded into a loop whose carried tensor changes shape.
//
// Workaround: convertShapeChangingForToWhile

// RUN: mlir-opt %s --canonicalize | FileCheck %s
// RUN: tensor-opt %s --tad-to-linalg | mlir-opt --canonicalize -o %t
// RUN: tensor-run %t -O0 --input=[1,2] --input=1 | grep -xF '[1. 2. 1. 2.]'

// CHECK: scf.for {{.*}} -> (tensor<2xf64>)
func.func @doubles(%x: tensor<2xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %loose = tensor.cast %x : tensor<2xf64> to tensor<?xf64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %loose) -> tensor<?xf64> {
    %doubled = tensor.concat dim(0) %t, %t : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
    scf.yield %doubled : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
