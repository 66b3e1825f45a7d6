// Unsigned integers keep their values.
// RUN: %expect %s

// EXPECT: ([200, 0], [-3, 2.5, 200, 300, inf]) == [200, 0], [200, 0], [True, False], [0, 2, 200, 255, 255], [0, 2, 200, 300, 2**32 - 1]
func.func @casts(%x: tensor<2xui8>, %y: tensor<5xf16>)
    -> (tensor<2xi32>, tensor<2xf32>, tensor<2xi1>, tensor<5xui8>, tensor<5xui32>) {
  %a = tosa.cast %x : (tensor<2xui8>) -> tensor<2xi32>
  %b = tosa.cast %x : (tensor<2xui8>) -> tensor<2xf32>
  %c = tosa.cast %x : (tensor<2xui8>) -> tensor<2xi1>
  %d = tosa.cast %y : (tensor<5xf16>) -> tensor<5xui8>
  %e = tosa.cast %y : (tensor<5xf16>) -> tensor<5xui32>
  return %a, %b, %c, %d, %e : tensor<2xi32>, tensor<2xf32>, tensor<2xi1>, tensor<5xui8>, tensor<5xui32>
}

// EXPECT: ([5, 250, 100]) == [10, 200, 100], [False, True, False], [5, 130, 100], [250], 1
func.func @order(%x: tensor<3xui8>)
    -> (tensor<3xui8>, tensor<3xi1>, tensor<3xui8>, tensor<1xui8>, tensor<i32>) {
  %k = "tosa.const"() {values = dense<130> : tensor<1xui8>} : () -> tensor<1xui8>
  %a = tosa.clamp %x {min_val = 10 : ui8, max_val = 200 : ui8} : (tensor<3xui8>) -> tensor<3xui8>
  %b = tosa.greater %x, %k : (tensor<3xui8>, tensor<1xui8>) -> tensor<3xi1>
  %c = tosa.minimum %x, %k : (tensor<3xui8>, tensor<1xui8>) -> tensor<3xui8>
  %d = tosa.reduce_max %x {axis = 0 : i32} : (tensor<3xui8>) -> tensor<1xui8>
  %e = tosa.argmax %x {axis = 0 : i32} : (tensor<3xui8>) -> tensor<i32>
  return %a, %b, %c, %d, %e : tensor<3xui8>, tensor<3xi1>, tensor<3xui8>, tensor<1xui8>, tensor<i32>
}

// EXPECT: ([False, True]) == [True], [False, True]
func.func @booleans(%x: tensor<2xi1>) -> (tensor<1xi1>, tensor<2xi1>) {
  %max = tosa.reduce_max %x {axis = 0 : i32} : (tensor<2xi1>) -> tensor<1xi1>
  %min = tosa.minimum %x, %max : (tensor<2xi1>, tensor<1xi1>) -> tensor<2xi1>
  return %max, %min : tensor<1xi1>, tensor<2xi1>
}

// EXPECT: ([200, 3]) == [200, 3], [144, 6], [40000, 9], [100, 1]
func.func @arithmetic(%x: tensor<2xui8>) -> (tensor<2xui8>, tensor<2xui8>, tensor<2xi32>, tensor<2xui8>) {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %one = "tosa.const"() {values = dense<1> : tensor<1xui8>} : () -> tensor<1xui8>
  %a = tosa.abs %x : (tensor<2xui8>) -> tensor<2xui8>
  %b = tosa.add %x, %x : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xui8>
  %c = tosa.mul %x, %x, %shift : (tensor<2xui8>, tensor<2xui8>, tensor<1xi8>) -> tensor<2xi32>
  %d = tosa.arithmetic_right_shift %x, %one {round = false} : (tensor<2xui8>, tensor<1xui8>) -> tensor<2xui8>
  return %a, %b, %c, %d : tensor<2xui8>, tensor<2xui8>, tensor<2xi32>, tensor<2xui8>
}

// EXPECT: ([200, 3]) == [[200, 3], [3, 200]]
func.func @moved(%x: tensor<2xui8>) -> tensor<2x2xui8> {
  %back = tosa.reverse %x {axis = 0 : i32} : (tensor<2xui8>) -> tensor<2xui8>
  %both = tosa.concat %x, %back {axis = 0 : i32} : (tensor<2xui8>, tensor<2xui8>) -> tensor<4xui8>
  %shape = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.reshape %both, %shape : (tensor<4xui8>, !tosa.shape<2>) -> tensor<2x2xui8>
  return %y : tensor<2x2xui8>
}

// EXPECT: ([[[[0], [200], [3]]]]) == [[[[0], [200]]]]
func.func @pool(%x: tensor<1x1x3x1xui8>) -> tensor<1x1x2x1xui8> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>,
      pad = array<i64: 0, 0, 1, 0>} : (tensor<1x1x3x1xui8>) -> tensor<1x1x2x1xui8>
  return %y : tensor<1x1x2x1xui8>
}
