// Upstream's wrong folds do not run, and those that programs need do.
// RUN: %expect %s

// EXPECT: ([-0.0, inf]) == [inf, 0], [0, nan]
func.func @float_zero(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %sum = tosa.add %x, %zero : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %sign = tosa.reciprocal %sum : (tensor<2xf32>) -> tensor<2xf32>
  %product = tosa.mul %x, %zero, %shift : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return %sign, %product : tensor<2xf32>, tensor<2xf32>
}

// EXPECT: () == [True], [1]
func.func @booleans() -> (tensor<1xi1>, tensor<1xf32>) {
  %quarter = "tosa.const"() {values = dense<0.25> : tensor<1xf32>} : () -> tensor<1xf32>
  %true = "tosa.const"() {values = dense<true> : tensor<1xi1>} : () -> tensor<1xi1>
  %a = tosa.cast %quarter : (tensor<1xf32>) -> tensor<1xi1>
  %b = tosa.cast %true : (tensor<1xi1>) -> tensor<1xf32>
  return %a, %b : tensor<1xi1>, tensor<1xf32>
}

// EXPECT: ([-128]) == [-127], [10000], [100]
func.func @integers(%x: tensor<1xi8>) -> (tensor<1xi8>, tensor<1xi32>, tensor<?xf32>) {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %k = "tosa.const"() {values = dense<100> : tensor<1xi8>} : () -> tensor<1xi8>
  %once = tosa.negate %x, %zero, %zero : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  %twice = tosa.negate %once, %zero, %zero : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  %square = tosa.mul %k, %k, %zero : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi32>
  %dynamic = tosa.cast %k : (tensor<1xi8>) -> tensor<?xf32>
  return %twice, %square, %dynamic : tensor<1xi8>, tensor<1xi32>, tensor<?xf32>
}

// EXPECT: () == [4], [[1], [2]]
func.func @moved_constants() -> (tensor<1xf32>, tensor<2x1xf32>) {
  %blob = "tosa.const"() {values = dense_resource<three_four> : tensor<2xf32>} : () -> tensor<2xf32>
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %last = tosa.slice %blob, %one, %one : (tensor<2xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xf32>
  %k = "tosa.const"() {values = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %shape = tosa.const_shape {values = dense<[-1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %column = tosa.reshape %k, %shape : (tensor<2xf32>, !tosa.shape<2>) -> tensor<2x1xf32>
  return %last, %column : tensor<1xf32>, tensor<2x1xf32>
}

// A product needs constant zero points. (5 - 2) * (5 - 4) is 3.
// EXPECT: ([[[5]]]) == [[[3]]]
func.func @computed_zero_points(%x: tensor<1x1x1xi8>) -> tensor<1x1x1xi32> {
  %two = arith.constant 2 : i32
  %k = tensor.from_elements %two : tensor<i32>
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %vector = tosa.reshape %k, %one : (tensor<i32>, !tosa.shape<1>) -> tensor<1xi32>
  %a = tosa.cast %vector : (tensor<1xi32>) -> tensor<1xi8>
  %b = tosa.add %a, %a : (tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  %y = tosa.matmul %x, %x, %a, %b
      : (tensor<1x1x1xi8>, tensor<1x1x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1xi32>
  return %y : tensor<1x1x1xi32>
}

{-# dialect_resources: {builtin: {three_four: "0x040000000000404000008040"}} #-}
