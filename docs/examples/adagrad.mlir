// A step of Adagrad on an embedding table. It is written as if the gradient were
// dense, and reads and writes only the rows that were looked up.

!Table = tensor<4x2xf64>
!Rows = tensor<?x2xf64>

func.func private @loss(%table: !Table, %ids: tensor<?xi64>) -> tensor<f64> {
  %rows = tad.embedding %table[%ids] : !Table, tensor<?xi64> -> !Rows
  %squares = arith.mulf %rows, %rows : !Rows
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce {arith.addf} ins(%squares : !Rows) outs(%zero : tensor<f64>) dimensions = [0, 1]
  return %sum : tensor<f64>
}

func.func @main(%table: !Table {tad.donated}, %history: !Table {tad.donated},
                %ids: tensor<?xi64>, %rate: f64) -> (!Table, !Table) {
  %w = tad.watch %table level 1 : !Table
  %loss = call @loss(%w, %ids) : (!Table, tensor<?xi64>) -> tensor<f64>
  %gradient = tad.backward %loss wrt %w level 1 : tensor<f64> -> !Table

  // Repeated ids are merged here, since a square is not linear.
  %squares = arith.mulf %gradient, %gradient : !Table
  %new_history = arith.addf %history, %squares : !Table

  // The root is taken only of the rows that the gradient has.
  %root = math.sqrt %new_history : !Table
  %epsilon = arith.constant dense<1.0e-10> : !Table
  %scale = arith.addf %root, %epsilon : !Table
  %direction = arith.divf %gradient, %scale : !Table
  %rates = tensor.splat %rate : !Table
  %step = arith.mulf %rates, %direction : !Table
  %new_table = arith.subf %table, %step : !Table
  return %new_table, %new_history : !Table, !Table
}
