// A global has one name inside its module, and another outside. A derivative is not lost between them.

// RUN: tensor-opt %s --allow-unregistered-dialect --verify-diagnostics --tad-autodiff

module @lib {
  ml_program.global public mutable @cell(dense<0.0> : tensor<f64>) : tensor<f64>
  func.func @put(%x: tensor<f64>) {
    ml_program.global_store @cell = %x : tensor<f64>
    return
  }
}

func.func @slope(%x: tensor<f64>) -> tensor<f64> {
  %w = tad.watch %x level 1 : tensor<f64>
  // expected-error @below {{by way of memory that 'ml_program.global_load' reads}}
  // expected-note @below {{give it a rule}}
  "host.call"(%w) {callee = @lib::@put} : (tensor<f64>) -> ()
  %y = ml_program.global_load @lib::@cell : tensor<f64>
  %g = tad.backward %y wrt %w level 1 : tensor<f64> -> tensor<f64>
  return %g : tensor<f64>
}
