// The signature and the results of each mode of --tad-derive.

// RUN: tensor-opt %s --tad-derive= \
// RUN:   --tad-derive="function=f wrt=2,0 name=swapped" \
// RUN:   --tad-derive="function=f mode=value_and_grad wrt=2" \
// RUN:   --tad-derive="function=f mode=jvp wrt=2" \
// RUN:   --tad-derive="function=f mode=vjp" \
// RUN:   --tad-derive="function=f mode=jacobian" \
// RUN:   --tad-derive="function=f mode=hessian wrt=0" \
// RUN:   --tad-derive="function=f mode=vmap wrt=0,1" \
// RUN:   --tad-derive="function=f sparse=0 name=rows" \
// RUN:   | sed 's/%arg[0-9]: //g' | FileCheck %s --implicit-check-not="level 1"
// RUN: %expect %s

// CHECK: @f_grad(tensor<2xf64>, index, f64) -> (tensor<2xf64>, f64)
// CHECK: @swapped(tensor<2xf64>, index, f64) -> (f64, tensor<2xf64>)
// CHECK: @f_value_and_grad(tensor<2xf64>, index, f64) -> (f64, index, tensor<2xf64>, f64)
// CHECK: @f_jvp(tensor<2xf64>, index, f64, f64) -> (f64, index, tensor<2xf64>, f64, tensor<2xf64>)
// CHECK: @f_vjp(tensor<2xf64>, index, f64, f64, tensor<2xf64>) -> (f64, index, tensor<2xf64>, tensor<2xf64>, f64)
// CHECK: @f_jacobian(tensor<2xf64>, index, f64) -> (tensor<2xf64>, f64, tensor<2x2xf64>, tensor<2xf64>)
// CHECK: @f_hessian(tensor<2xf64>, index, f64) -> (tensor<2x2xf64>, tensor<2x2x2xf64>)
// CHECK: @f_vmap(tensor<?x2xf64>, tensor<?xindex>, f64) -> (tensor<?xf64>, tensor<?xindex>, tensor<?x2xf64>)
// CHECK: @rows(tensor<2xf64>, index, f64) -> (tensor<?xi64>, tensor<?xf64>, f64)

// f(x, i, k) = k x[i]², i, x²
// EXPECT: grad ([2.0, 3.0], 1, 5.0) == [0, 30], 9
// EXPECT: grad:wrt=2,0 ([2.0, 3.0], 1, 5.0) == 9, [0, 30]
// EXPECT: value_and_grad:wrt=2 ([2.0, 3.0], 1, 5.0) == 45, 1, [4, 9], 9
// EXPECT: jvp:wrt=2 ([2.0, 3.0], 1, 5.0, 2.0) == 45, 1, [4, 9], 18, [0, 0]
// EXPECT: vjp ([2.0, 3.0], 1, 5.0, 2.0, [1.0, -1.0]) == 45, 1, [4, 9], [4, 54], 18
// EXPECT: jacobian ([2.0, 3.0], 1, 5.0) == [0, 30], 9, diag([4, 6]), [0, 0]
// EXPECT: hessian:wrt=0 ([2.0, 3.0], 1, 5.0) == diag([0, 10]), [diag([2, 0]), diag([0, 2])]
// EXPECT: vmap:wrt=0,1 ([[2.0, 3.0], [1.0, 4.0]], [1, 0], 5.0) == [45, 5], [1, 0], [[4, 9], [1, 16]]
func.func @f(%x: tensor<2xf64>, %i: index, %k: f64) -> (f64, index, tensor<2xf64>) {
  %squares = arith.mulf %x, %x : tensor<2xf64>
  %one = tensor.extract %squares[%i] : tensor<2xf64>
  %y = arith.mulf %one, %k : f64
  return %y, %i, %squares : f64, index, tensor<2xf64>
}

// The blocks of a Hessian in two arguments, one of a dynamic size.
// EXPECT: hessian ([2.0, 3.0, 4.0], 5.0) == diag([0, 10, 0]), [0, 6, 0], [0, 6, 0], 0
func.func private @blocks(%x: tensor<?xf64>, %k: f64) -> f64 {
  %c1 = arith.constant 1 : index
  %squares = arith.mulf %x, %x : tensor<?xf64>
  %one = tensor.extract %squares[%c1] : tensor<?xf64>
  %y = arith.mulf %one, %k : f64
  return %y : f64
}
