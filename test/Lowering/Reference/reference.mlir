// RUN: tensor-run %s -O0 --function=unsigned --input=[1065353216,2147483648] | FileCheck %s
// CHECK:      [ 1. -0.]
// CHECK-NEXT: [ 1065353216 -2147483648]
func.func @unsigned(%x: tensor<?xui32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %floats = tensor.bitcast %x : tensor<?xui32> to tensor<?xf32>
  %signless = builtin.unrealized_conversion_cast %x : tensor<?xui32> to tensor<?xi32>
  return %floats, %signless : tensor<?xf32>, tensor<?xi32>
}

// RUN: not tensor-run %s --function=foreign --input=[1] 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: error: the CPU back end cannot compile 'shape.shape_of'; lower it to linalg
func.func @foreign(%x: tensor<?xf32>) -> tensor<1xindex> {
  %y = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
  return %y : tensor<1xindex>
}

// RUN: tensor-run %s --function=recursive --input=1000 | grep -x 500500
// RUN: not tensor-run %s --function=recursive --input=-1 2>&1 | grep "the recursion is too deep"
func.func @recursive(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %isZero = arith.cmpi eq, %n, %zero : i64
  %sum = scf.if %isZero -> i64 {
    scf.yield %zero : i64
  } else {
    %fewer = arith.subi %n, %one : i64
    %rest = func.call @recursive(%fewer) : (i64) -> i64
    %all = arith.addi %rest, %n : i64
    scf.yield %all : i64
  }
  return %sum : i64
}
