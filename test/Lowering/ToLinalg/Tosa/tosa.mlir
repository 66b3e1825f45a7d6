// RUN: %expect %s
// RUN: tensor-opt %s --tad-derive=function=layer | FileCheck %s
// CHECK: func @layer_grad(
// CHECK-NOT: tosa.

// EXPECT: grad ([[[1, 2]]], [[[2], [-1]]]) == [[[2, -1]]], [[[1], [2]]]
func.func @layer(%x: tensor<1x1x2xf32>, %w: tensor<1x2x1xf32>) -> tensor<f32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %z = tosa.matmul %x, %w, %zero, %zero
      : (tensor<1x1x2xf32>, tensor<1x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  %y = tosa.tanh %z : (tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
  %scalar = tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  %loss = tosa.reshape %y, %scalar : (tensor<1x1x1xf32>, !tosa.shape<0>) -> tensor<f32>
  return %loss : tensor<f32>
}

// The largest of the four outputs is the last, 4 w + b.
// EXPECT: vjp (reshape([1, 2, 3, 4], (1, 2, 2, 1)), [[[[2]]]], [1], [[[[1]]]]) == [[[[9]]]], reshape([0, 0, 0, 2], (1, 2, 2, 1)), [[[[4]]]], [1]
func.func @pooled(%x: tensor<1x2x2x1xf32>, %w: tensor<1x1x1x1xf32>, %b: tensor<1xf32>)
    -> tensor<1x1x1x1xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %z = tosa.conv2d %x, %w, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x2x2x1xf32>
  %r = tosa.clamp %z {min_val = 0.0 : f32, max_val = 100.0 : f32}
      : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  %y = tosa.max_pool2d %r {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 2, 2>} : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32>
  return %y : tensor<1x1x1x1xf32>
}

// A size of 1 broadcasts, though it is known only at run time.
// EXPECT: vjp ([1, 2, 3], [5], [1]) == [21], [1, 1, 1], [3]
// EXPECT: vjp ([1, 2], [5, 6], [2]) == [14], [2, 2], [2, 2]
func.func @broadcast(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<1xf32> {
  %c = tosa.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %sum = tosa.reduce_sum %c {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  return %sum : tensor<1xf32>
}

// EXPECT: vjp ([3], True, [1]) == [-3], [-1]
// EXPECT: vjp ([3], False, [1]) == [6], [2]
func.func @branch(%x: tensor<1xf32>, %flag: tensor<i1>) -> tensor<1xf32> {
  %twice = tosa.add %x, %x : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  %y = tosa.cond_if %flag : tensor<i1> -> tensor<1xf32> {
    %opposite = tosa.sub %x, %twice : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
    tosa.yield %opposite : tensor<1xf32>
  } else {
    tosa.yield %twice : tensor<1xf32>
  }
  return %y : tensor<1xf32>
}
