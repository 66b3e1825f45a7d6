// A store to a global reads its operand, and leaves earlier loads as they were.
// RUN: %expect %s

ml_program.global private mutable @state(dense<[5.0, 6.0]> : tensor<2xf64>) : tensor<2xf64>

// EXPECT: ([1, 2]) == [5, 6], [1, 2]
func.func @exchange(%x: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  %old = ml_program.global_load @state : tensor<2xf64>
  ml_program.global_store @state = %x : tensor<2xf64>
  %new = ml_program.global_load @state : tensor<2xf64>
  return %old, %new : tensor<2xf64>, tensor<2xf64>
}

// Each example reads what it wrote.
// EXPECT: vmap ([[1, 2], [3, 4]]) == [[1, 2], [3, 4]]
func.func @round_trip(%x: tensor<2xf64>) -> tensor<2xf64> {
  ml_program.global_store @state = %x : tensor<2xf64>
  %y = ml_program.global_load @state : tensor<2xf64>
  return %y : tensor<2xf64>
}

// A store that is the same for all examples still runs for each.
// EXPECT: grad vmap ([1, -1]) == [10, 2]
func.func @reset(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %twos = arith.constant dense<2.0> : tensor<2xf64>
  %tens = arith.constant dense<10.0> : tensor<2xf64>
  ml_program.global_store @state = %twos : tensor<2xf64>
  %positive = arith.cmpf ogt, %x, %zero : f64
  scf.if %positive {
    ml_program.global_store @state = %tens : tensor<2xf64>
  }
  %factors = ml_program.global_load @state : tensor<2xf64>
  %factor = tensor.extract %factors[%c0] : tensor<2xf64>
  %y = arith.mulf %factor, %x : f64
  return %y : f64
}

// Stores before the level and after it run once.
// EXPECT: ([[1, 2], [3, 4]]) == [[1, 2], [4, 6]]
func.func @running_sum(%xs: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<2xf64>
  %nines = arith.constant dense<9.0> : tensor<2xf64>
  ml_program.global_store @state = %zeros : tensor<2xf64>
  %x = tad.batch %xs axis 0 level 1 : tensor<2x2xf64> -> tensor<2xf64>
  %before = ml_program.global_load @state : tensor<2xf64>
  %sum = arith.addf %before, %x : tensor<2xf64>
  ml_program.global_store @state = %sum : tensor<2xf64>
  %sums = tad.unbatch %sum axis 0 level 1 : tensor<2xf64> -> tensor<2x2xf64>
  ml_program.global_store @state = %nines : tensor<2xf64>
  return %sums : tensor<2x2xf64>
}
