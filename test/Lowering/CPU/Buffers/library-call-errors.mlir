// RUN: tensor-opt %s --split-input-file --verify-diagnostics
// RUN: sed -n '/^func.func private @allocates/,$p' %s | not tensor-run - --input=[1] 2>&1 | FileCheck %s

// expected-error @below {{has 'tad.destination' on argument 0, which is for the declaration of an external function}}
func.func @defined(%x: tensor<2xf32> {tad.destination = 0}) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// -----

// expected-error @below {{which must be the number of a result}}
func.func private @unit(tensor<2xf32> {tad.destination}) -> tensor<2xf32>

// -----

// expected-error @below {{which must be the number of a result}}
func.func private @negative(tensor<2xf32> {tad.destination = -1}) -> tensor<2xf32>

// -----

// expected-error @below {{which must be a ranked tensor of the type of result 0}}
func.func private @other_type(tensor<?xf32> {tad.destination = 0}) -> tensor<2xf32>

// -----

// expected-error @below {{on argument 1, but argument 0 is already the destination of result 0}}
func.func private @twice(tensor<2xf32> {tad.destination = 0}, tensor<2xf32> {tad.destination = 0}) -> tensor<2xf32>

// -----

// expected-error @below {{has 'tad.fallback', which is a unit attribute of func.func}}
func.func private @fallback() attributes {tad.fallback = 1}

// -----

// expected-error @below {{has 'tad.forwards_to', which makes a declaration stand for the function that it names}}
func.func private @forwards() attributes {tad.forwards_to = "f"}

// -----

// CHECK: error: an external function can return only scalars, and tensors that it writes into an argument; add a tensor argument with the attribute {tad.destination = 0}
func.func private @allocates(tensor<?xf32>) -> tensor<?xf32>
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = call @allocates(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
