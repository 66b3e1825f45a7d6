// Each mistake is an error at its op, on both paths, and right inputs pass.
// DEFINE: %{flags} =
// DEFINE: %{message} =
// DEFINE: %{passes} = tensor-run %s %{flags} -O0 > %t && tensor-run %s %{flags} | diff - %t
// DEFINE: %{fails} = not tensor-run %s %{flags} -O0 2>&1 | grep "checks.mlir:.*: error: %{message}" && \
// DEFINE:            not tensor-run %s %{flags} 2>&1 | grep "checks.mlir:.*: error: %{message}"

!vector = tensor<?xf64>

// REDEFINE: %{flags} = --function=add --input=[1,2] --input=[1,2,3]
// REDEFINE: %{message} = shapes disagree: dimension 0 of operand 1 differs
// RUN: %{fails}
func.func @add(%a: !vector, %b: !vector) -> !vector {
  %sum = arith.addf %a, %b : !vector
  return %sum : !vector
}

// REDEFINE: %{flags} = --function=window --input=[1,2,3] --input=[1,1] --input=[0,0]
// RUN: %{passes}
// REDEFINE: %{flags} = --function=window --input=[1,2,3] --input=[1,1] --input=[0,0,0]
// REDEFINE: %{message} = shapes disagree: the index into operand 0 is out of range
// RUN: %{fails}
func.func @window(%x: !vector, %k: !vector, %out: !vector) -> !vector {
  %y = linalg.conv_1d ins(%x, %k : !vector, !vector) outs(%out : !vector) -> !vector
  return %y : !vector
}

// REDEFINE: %{flags} = --function=cast --input=[1,2]
// REDEFINE: %{message} = shapes disagree: dimension 0 does not fit tensor<3xf64>
// RUN: %{fails}
func.func @cast(%x: !vector) -> tensor<3xf64> {
  %y = tensor.cast %x : !vector to tensor<3xf64>
  return %y : tensor<3xf64>
}

// REDEFINE: %{flags} = --function=split --input=[1,2,3,4] --input=2
// RUN: %{passes}
// REDEFINE: %{flags} = --function=split --input=[1,2,3] --input=2
// REDEFINE: %{message} = shapes disagree: dimension 0 does not split
// RUN: %{fails}
func.func @split(%x: !vector, %rows: index) -> tensor<?x2xf64> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 2] : !vector into tensor<?x2xf64>
  return %y : tensor<?x2xf64>
}

// REDEFINE: %{flags} = --function=join --input=[[1,2]] --input=[[1]]
// REDEFINE: %{message} = shapes disagree
// RUN: %{fails}
func.func @join(%a: tensor<?x?xf64>, %b: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %c = tensor.concat dim(0) %a, %b : (tensor<?x?xf64>, tensor<?x?xf64>) -> tensor<?x?xf64>
  return %c : tensor<?x?xf64>
}

// REDEFINE: %{flags} = --function=slice --input=[1,2,3] --input=3 --input=0
// RUN: %{passes}
// REDEFINE: %{flags} = --function=slice --input=[1,2,3] --input=2 --input=2
// REDEFINE: %{message} = a slice is out of range
// RUN: %{fails}
func.func @slice(%x: !vector, %start: index, %size: index) -> !vector {
  %y = tensor.extract_slice %x[%start][%size][1] : !vector to !vector
  return %y : !vector
}

// REDEFINE: %{flags} = --function=write --input=[1,2,3] --input=-1
// REDEFINE: %{message} = an index is out of range in dimension 0
// RUN: %{fails}
func.func @write(%x: !vector, %i: index) -> !vector {
  %zero = arith.constant 0.0 : f64
  %y = tensor.insert %zero into %x[%i] : !vector
  return %y : !vector
}

// A negative index is absent, and no error.
// REDEFINE: %{flags} = --function=gather --input=[1,2,3] --input=[2,-1]
// RUN: %{passes}
// REDEFINE: %{flags} = --function=gather --input=[1,2,3] --input=[2,3]
// RUN: %{fails}
func.func @gather(%x: !vector, %ids: tensor<2xindex>) -> tensor<2xf64> {
  %y = tad.gather %x[%ids] coordinates [-1] index_dims [0] : (!vector, tensor<2xindex>) -> tensor<2xf64>
  return %y : tensor<2xf64>
}

// REDEFINE: %{flags} = --function=scatter --input=[1,2] --input=[0,0,0] --input=[2,-1]
// RUN: %{passes}
// REDEFINE: %{flags} = --function=scatter --input=[1,2] --input=[0,0,0] --input=[2,3]
// RUN: %{fails}
func.func @scatter(%x: !vector, %into: !vector, %ids: tensor<?xindex>) -> !vector {
  %y = tad.scatter_add %x into %into[%ids] coordinates [-1] index_dims [0]
      : (!vector, !vector, tensor<?xindex>) -> !vector
  return %y : !vector
}

// REDEFINE: %{flags} = --function=divide --input=1 --input=0
// REDEFINE: %{message} = an integer is divided by zero
// RUN: %{fails}
// REDEFINE: %{flags} = --function=divide --input=-2147483648 --input=-1
// REDEFINE: %{message} = an integer division overflows
// RUN: %{fails}
func.func @divide(%a: i32, %b: i32) -> i32 {
  %c = arith.divsi %a, %b : i32
  return %c : i32
}

// REDEFINE: %{flags} = --function=square --input=-1
// REDEFINE: %{message} = the size of a tensor is negative
// RUN: %{fails}
// REDEFINE: %{flags} = --function=square --input=4294967296
// REDEFINE: %{message} = out of memory
// RUN: %{fails}
// RUN: not tensor-run %s --function=square --input=100000000 2>&1 | grep "error: out of memory"
func.func @square(%n: index) -> tensor<?x?xf64> {
  %one = arith.constant 1.0 : f64
  %ones = tensor.splat %one[%n, %n] : tensor<?x?xf64>
  return %ones : tensor<?x?xf64>
}

// REDEFINE: %{flags} = --function=generate --input=-1
// REDEFINE: %{message} = the size of a tensor is negative
// RUN: %{fails}
func.func @generate(%n: index) -> tensor<?xindex> {
  %y = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %y : tensor<?xindex>
}

// REDEFINE: %{flags} = --function=vast_padding --input=[[1]] --input=0 --input=4294967295
// REDEFINE: %{message} = out of memory
// RUN: %{fails}
func.func @vast_padding(%x: tensor<1x1xf64>, %zero: f64, %n: index) -> tensor<?x?xf64> {
  %y = tensor.pad %x low[0, 0] high[%n, %n] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f64
  } : tensor<1x1xf64> to tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}

// The number of elements wraps around to 0.
// REDEFINE: %{flags} = --function=fourth_power --input=65536xf64=0 --input=1
// REDEFINE: %{message} = out of memory
// RUN: %{fails}
func.func @fourth_power(%x: !vector, %one: f64) -> tensor<?x?x?x?xf64> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !vector
  %y = tensor.splat %one[%n, %n, %n, %n] : tensor<?x?x?x?xf64>
  return %y : tensor<?x?x?x?xf64>
}

// REDEFINE: %{flags} = --function=vast_type --input=1
// REDEFINE: %{message} = out of memory
// RUN: %{fails}
func.func @vast_type(%one: f64) -> tensor<4294967296x4294967296xf64> {
  %y = tensor.splat %one : tensor<4294967296x4294967296xf64>
  return %y : tensor<4294967296x4294967296xf64>
}

// REDEFINE: %{flags} = --function=size --input=[1] --input=0
// RUN: %{passes}
// REDEFINE: %{flags} = --function=size --input=[1] --input=1
// REDEFINE: %{message} = .* has no such dimension
// RUN: %{fails}
func.func @size(%x: !vector, %dim: index) -> index {
  %n = tensor.dim %x, %dim : !vector
  return %n : index
}

// REDEFINE: %{flags} = --function=divide_indices --input=2 --input=3 --input=4
// RUN: %{passes}
// REDEFINE: %{flags} = --function=divide_indices --input=0 --input=3 --input=4
// REDEFINE: %{message} = an integer is divided by zero
// RUN: %{fails}
// REDEFINE: %{flags} = --function=divide_indices --input=2 --input=0 --input=4
// REDEFINE: %{message} = the divisor of an affine expression is not positive
// RUN: %{fails}
// REDEFINE: %{flags} = --function=divide_indices --input=2 --input=3 --input=0
// REDEFINE: %{message} = an index is split by a size that is not positive
// RUN: %{fails}
func.func @divide_indices(%a: index, %b: index, %c: index) -> (index, index, index) {
  %quotient = index.divu %b, %a
  %remainder = affine.apply affine_map<()[x, y] -> (x mod y)>()[%a, %b]
  %parts:2 = affine.delinearize_index %a into (%c) : index, index
  return %quotient, %remainder, %parts#1 : index, index, index
}

// With no element, nothing is divided.
// REDEFINE: %{flags} = --function=invariant_division --input=[] --input=1 --input=0
// RUN: %{passes}
// REDEFINE: %{flags} = --function=invariant_division --input=[1] --input=1 --input=0
// REDEFINE: %{message} = an integer is divided by zero
// RUN: %{fails}
func.func @invariant_division(%x: tensor<?xi64>, %k: i64, %n: i64) -> tensor<?xi64> {
  %y = linalg.map ins(%x : tensor<?xi64>) outs(%x : tensor<?xi64>) (%element: i64, %out: i64) {
    %quotient = arith.divsi %k, %n : i64
    %sum = arith.addi %element, %quotient : i64
    linalg.yield %sum : i64
  }
  return %y : tensor<?xi64>
}

// The gradient is %b itself, and needs no product.
// REDEFINE: %{flags} = --function=dot --derive=wrt=0 --input=[1,2] --input=[3,4]
// RUN: %{passes}
// REDEFINE: %{flags} = --function=dot --derive=wrt=0 --input=[1,2] --input=[3,4,5]
// REDEFINE: %{message} = shapes disagree: dimension 0 of operand 1 differs
// RUN: %{fails}
func.func @dot(%a: !vector, %b: !vector) -> tensor<f64> {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %y = linalg.dot ins(%a, %b : !vector, !vector) outs(%zero : tensor<f64>) -> tensor<f64>
  return %y : tensor<f64>
}

// Three of these strides wrap around to 2.
// REDEFINE: %{flags} = --function=long_stride --input=[1,2,3] --input=4 --input=6148914691236517206
// REDEFINE: %{message} = a slice is out of range
// RUN: %{fails}
// REDEFINE: %{flags} = --function=long_stride --input=[1,2,3] --input=1 --input=6148914691236517206
// RUN: %{passes}
func.func @long_stride(%x: !vector, %size: index, %stride: index) -> !vector {
  %y = tensor.extract_slice %x[0][%size][%stride] : !vector to !vector
  return %y : !vector
}

// REDEFINE: %{flags} = --function=long_padding --input=[1,2] --input=9223372036854775807
// REDEFINE: %{message} = out of memory
// RUN: %{fails}
func.func @long_padding(%x: !vector, %amount: index) -> !vector {
  %zero = arith.constant 0.0 : f64
  %y = tensor.pad %x low[%amount] high[%amount] {
  ^bb0(%i: index):
    tensor.yield %zero : f64
  } : !vector to !vector
  return %y : !vector
}

// The elements of this many rows wrap around to none.
// REDEFINE: %{flags} = --function=long_rows --input=[] --input=4611686018427387904
// RUN: %{fails}
func.func @long_rows(%x: !vector, %rows: index) -> tensor<?x4xf64> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 4] : !vector into tensor<?x4xf64>
  return %y : tensor<?x4xf64>
}

// REDEFINE: %{flags} = --function=softmax --input=[1,2] --input=[0]
// REDEFINE: %{message} = shapes disagree
// RUN: %{fails}
func.func @softmax(%x: !vector, %out: !vector) -> !vector {
  %y = linalg.softmax dimension(0) ins(%x : !vector) outs(%out : !vector) -> !vector
  return %y : !vector
}

// REDEFINE: %{flags} = --function=through_a_call --derive=wrt=1 --input=[1,2,3] --input=[1,2]
// REDEFINE: %{message} = shapes disagree: dimension 0 of operand 1 differs
// RUN: %{fails}
func.func @through_a_call(%a: !vector, %b: !vector) -> tensor<f64> {
  %twice = call @add(%a, %a) : (!vector, !vector) -> !vector
  %zero = arith.constant dense<0.0> : tensor<f64>
  %y = linalg.dot ins(%twice, %b : !vector, !vector) outs(%zero : tensor<f64>) -> tensor<f64>
  return %y : tensor<f64>
}

// A sparse update touches too little of the table to see its size.
// REDEFINE: %{flags} = --function=update --input=3x2xf64 --input=[1] --input=1x2xf64=1 --input=3x2xf64
// RUN: %{passes}
// REDEFINE: %{flags} = --function=update --input=3x2xf64 --input=[1] --input=1x2xf64=1 --input=3x4xf64
// REDEFINE: %{message} = shapes disagree: dimension 1 of operand 1 differs
// RUN: %{fails}
!table = tensor<?x?xf64>
func.func @update(%table: !table, %ids: tensor<?xi64>, %seed: !table, %other: !table) -> !table {
  %w = tad.watch %table level 1 : !table
  %rows = tad.embedding %w[%ids] : !table, tensor<?xi64> -> !table
  %gradient = tad.backward %rows seeds %seed wrt %w level 1 : !table -> !table
  %next = arith.subf %other, %gradient : !table
  return %next : !table
}

// REDEFINE: %{flags} = --function=constant_negative_size
// REDEFINE: %{message} = the size of a tensor is negative
// RUN: %{fails}
func.func @constant_negative_size() -> tensor<?x8xindex> {
  %size = arith.constant -8 : index
  %y = tensor.generate %size {
  ^bb0(%i: index, %j: index):
    tensor.yield %size : index
  } : tensor<?x8xindex>
  return %y : tensor<?x8xindex>
}
