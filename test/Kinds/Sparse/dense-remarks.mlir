// RUN: tensor-opt %s --tad-gradient-kinds --verify-diagnostics -o /dev/null

!T = tensor<10x3xf32>
!V = tensor<?x3xf32>

// expected-note@+1 {{the dense value comes from here}}
func.func @argument(%table: !T) -> !V {
  // expected-remark@+1 {{gives every row, because an argument makes its operand dense}}
  %rows, %values = tad.unpack_rows %table : !T -> tensor<?xi64>, !V
  return %values : !V
}

func.func @function(%x: !V, %ids: tensor<?xindex>) -> !V {
  %g = tad.sparse_rows %x at %ids : !V, tensor<?xindex> -> !T
  // expected-note@+1 {{the dense value comes from here}}
  %c = math.cos %g : !T
  %s = math.sin %c : !T
  // expected-remark@+1 {{because 'math.cos' makes its operand dense}}
  %rows, %values = tad.unpack_rows %s : !T -> tensor<?xi64>, !V
  return %values : !V
}

func.func @sum(%x: !V, %ids: tensor<?xindex>, %table: !T) -> !V {
  %g = tad.sparse_rows %x at %ids : !V, tensor<?xindex> -> !T
  // expected-note@+1 {{the dense value comes from here}}
  %decay = math.tanh %table : !T
  %s = arith.addf %g, %decay : !T
  %n = math.absf %s : !T
  // expected-remark@+1 {{because 'math.tanh' makes its operand dense}}
  %rows, %values = tad.unpack_rows %n : !T -> tensor<?xi64>, !V
  return %values : !V
}
