// RUN: tensor-opt %s --tad-lower-tosa --split-input-file --verify-diagnostics

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{needs ranked tensors, but has 'tensor<*xf32>'}}
  %y = tosa.reverse %x {axis = 0 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

!byte = !quant.uniform<i8:f32, 0.5>
func.func @quantized(%x: tensor<2x!byte>) -> tensor<1x!byte> {
  // expected-error @+1 {{needs integers or floats}}
  %y = tosa.reduce_max %x {axis = 0 : i32} : (tensor<2x!byte>) -> tensor<1x!byte>
  return %y : tensor<1x!byte>
}

// -----

func.func @unsigned(%x: tensor<2xui8>, %zero: tensor<1xui8>) -> tensor<2xui8> {
  // expected-error @+1 {{is not defined on unsigned integers}}
  %y = tosa.negate %x, %zero, %zero : (tensor<2xui8>, tensor<1xui8>, tensor<1xui8>) -> tensor<2xui8>
  return %y : tensor<2xui8>
}

// -----

func.func @computed_shape(%x: tensor<2xf32>) -> tensor<?xf32> {
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %two = tosa.add_shape %one, %one : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  // expected-error @+1 {{needs its shapes to be constants}}
  %y = tosa.tile %x, %two : (tensor<2xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @unknown_multiple(%x: tensor<2xf32>) -> tensor<?xf32> {
  %times = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{needs every multiple to be known}}
  %y = tosa.tile %x, %times : (tensor<2xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

!byte = !quant.uniform<i8:f32, 0.5>
func.func @quantized_constant() -> tensor<2x!byte> {
  // expected-error @+1 {{needs integers or floats}}
  %k = "tosa.const"() {values = dense<1> : tensor<2xi8>} : () -> tensor<2x!byte>
  %y = tosa.reverse %k {axis = 0 : i32} : (tensor<2x!byte>) -> tensor<2x!byte>
  return %y : tensor<2x!byte>
}

// -----

// An op that nothing uses needs no lowering.
func.func @unused(%x: tensor<2xi32>) {
  %y = tosa.pow %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<?xi32>
  return
}
