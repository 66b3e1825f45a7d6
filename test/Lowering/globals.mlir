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
