// Valid TOSA that upstream lowers wrongly, or not at all.
// RUN: %expect %s

// EXPECT: ([[1, 2]]) == [[1], [2]], [[3]], [[1, 2], [1, 2]]
func.func @stated_sizes(%x: tensor<1x2xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<2x2xf32>) {
  %a = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<1x2xf32>) -> tensor<?x?xf32>
  %b = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<?x?xf32>
  %unranked = tosa.abs %x : (tensor<1x2xf32>) -> tensor<*xf32>
  %c = tosa.concat %unranked, %x {axis = 0 : i32} : (tensor<*xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  return %a, %b, %c : tensor<?x?xf32>, tensor<?x?xf32>, tensor<2x2xf32>
}

// EXPECT: ([[1, 2]]) == [[1], [2]], tile([[1, 2]], (3, 2))
func.func @dynamic_operand(%x: tensor<?x?xf32>) -> (tensor<2x1xf32>, tensor<?x?xf32>) {
  %a = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<?x?xf32>) -> tensor<2x1xf32>
  %times = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.tile %x, %times : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %a, %b : tensor<2x1xf32>, tensor<?x?xf32>
}

// EXPECT: ([1, 2, 3], [4, 5]) == [2, 3], [5]
func.func @rest(%x: tensor<3xf32>, %y: tensor<?xf32>) -> (tensor<2xf32>, tensor<?xf32>) {
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %rest = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %a = tosa.slice %x, %one, %rest : (tensor<3xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  %b = tosa.slice %y, %one, %rest : (tensor<?xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<?xf32>
  return %a, %b : tensor<2xf32>, tensor<?xf32>
}

// EXPECT: (-712.0) == -712
// EXPECT: grad (-400.0) == 1
// EXPECT: grad grad (0.0) == -1 / 4
func.func @log_sigmoid(%x: tensor<f64>) -> tensor<f64> {
  %s = tosa.sigmoid %x : (tensor<f64>) -> tensor<f64>
  %y = tosa.log %s : (tensor<f64>) -> tensor<f64>
  return %y : tensor<f64>
}

// EXPECT: ([257]) == [256]
func.func @between_halves(%x: tensor<1xf16>) -> tensor<1xf32> {
  %b = tosa.cast %x : (tensor<1xf16>) -> tensor<1xbf16>
  %y = tosa.cast %b : (tensor<1xbf16>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// EXPECT: ([[[[0.1], [0.2]]]], [[[[0.3], [0.7]]]], [1.1]) == [[[[1.27]]]], [[[[1.27]]]], [[[[0.15]]]]
func.func @doubles(%x: tensor<1x1x2x1xf64>, %w: tensor<1x1x2x1xf64>, %b: tensor<1xf64>)
    -> (tensor<?x?x?x?xf64>, tensor<1x1x1x1xf64>, tensor<1x1x1x1xf64>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf64>} : () -> tensor<1xf64>
  %conv = tosa.conv2d %x, %w, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x1xf64>, tensor<1x1x2x1xf64>, tensor<1xf64>, tensor<1xf64>, tensor<1xf64>)
      -> tensor<?x?x?x?xf64>
  %v = tosa.transpose %w {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x1x2x1xf64>) -> tensor<1x2x1x1xf64>
  %depthwise = tosa.depthwise_conv2d %x, %v, %b, %zero, %zero {acc_type = f32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x1xf64>, tensor<1x2x1x1xf64>, tensor<1xf64>, tensor<1xf64>, tensor<1xf64>)
      -> tensor<1x1x1x1xf64>
  %mean = tosa.avg_pool2d %x, %zero, %zero {acc_type = f32, kernel = array<i64: 1, 2>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x1xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x1x1x1xf64>
  return %conv, %depthwise, %mean : tensor<?x?x?x?xf64>, tensor<1x1x1x1xf64>, tensor<1x1x1x1xf64>
}

// EXPECT: ([[[[100]]]], [7]) == [[[[7], [10007]]]]
func.func @padded_depthwise(%x: tensor<1x1x1x1xi8>, %b: tensor<1xi32>) -> tensor<1x1x2x1xi32> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %x, %b, %zero, %zero {acc_type = i32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>)
      -> tensor<1x1x2x1xi32>
  return %y : tensor<1x1x2x1xi32>
}

// EXPECT: ([[5, 7]], [1]) == [[-4, -6]], [[13, 25]]
func.func @run_time_parameters(%x: tensor<1x2xi8>, %p: tensor<1xi8>) -> (tensor<1x2xi8>, tensor<1x2xi32>) {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %a = tosa.negate %x, %p, %zero : (tensor<1x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2xi8>
  %wide = tosa.cast %x : (tensor<1x2xi8>) -> tensor<1x2xi32>
  %b = tosa.mul %wide, %wide, %p : (tensor<1x2xi32>, tensor<1x2xi32>, tensor<1xi8>) -> tensor<1x2xi32>
  return %a, %b : tensor<1x2xi8>, tensor<1x2xi32>
}

// EXPECT: (7, [1]) == 25
func.func @run_time_shift(%x: tensor<i32>, %shift: tensor<1xi8>) -> tensor<i32> {
  %y = tosa.mul %x, %x, %shift : (tensor<i32>, tensor<i32>, tensor<1xi8>) -> tensor<i32>
  return %y : tensor<i32>
}

// Half of 200 - 128 and of 4 - 128.
// EXPECT: ([-56, 4], [-128], [31]) == [36, -62]
func.func @rescale(%x: tensor<2xi8>, %p: tensor<1xi8>, %shift: tensor<1xi8>) -> tensor<2xi8> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %m = "tosa.const"() {values = dense<0x40000000> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = tosa.rescale %x, %m, %shift, %p, %zero {scale32 = true, rounding_mode = SINGLE_ROUND,
      per_channel = false, input_unsigned = true, output_unsigned = false}
      : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// EXPECT: ([[[[10], [50]]]]) == [[[[40], [80], [160], [200]]]]
func.func @half_pixel(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xi32>
  return %y : tensor<1x1x4x1xi32>
}

// EXPECT: ([3], [True]) == [24]
func.func @conditions_of_rank_one(%x: tensor<1xf32>, %flag: tensor<1xi1>) -> tensor<1xf32> {
  %limit = "tosa.const"() {values = dense<20.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %start = tosa.cond_if %flag : tensor<1xi1> -> tensor<1xf32> {
    tosa.yield %x : tensor<1xf32>
  } else {
    tosa.yield %limit : tensor<1xf32>
  }
  %y = tosa.while_loop (%a = %start) : (tensor<1xf32>) -> tensor<1xf32> {
    %small = tosa.greater %limit, %a : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
    tosa.yield %small : tensor<1xi1>
  } do {
  ^bb0(%a: tensor<1xf32>):
    %twice = tosa.add %a, %a : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
    tosa.yield %twice : tensor<1xf32>
  }
  return %y : tensor<1xf32>
}
