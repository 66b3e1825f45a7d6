// No derivative is lost in a host's call.

// RUN: unit-opt %s --split-input-file --verify-diagnostics --tad-derive=function=f

// expected-note @below {{it is declared here}}
unit.func private @outside(f64) -> f64

unit.func @f(%x: f64) -> f64 {
  // expected-error @below {{passes a derivative through the external function @outside}}
  %y = unit.call @outside(%x) : (f64) -> f64
  unit.return %y : f64
}

// -----

// The global has one name inside its module, and another outside.
module @lib {
  ml_program.global public mutable @cell(dense<0.0> : tensor<f64>) : tensor<f64>
  unit.func @put(%x: tensor<f64>) -> tensor<f64> {
    ml_program.global_store @cell = %x : tensor<f64>
    unit.return %x : tensor<f64>
  }
}

unit.func @f(%x: tensor<f64>) -> tensor<f64> {
  // expected-error @+2 {{by way of memory that 'ml_program.global_load' reads}}
  // expected-note @below {{give it a rule}}
  %same = unit.frozen_call @lib::@put(%x) : (tensor<f64>) -> tensor<f64>
  %y = ml_program.global_load @lib::@cell : tensor<f64>
  unit.return %y : tensor<f64>
}

// -----

module @lib {
  // expected-note @below {{it is declared here}}
  memref.global "private" @scale : memref<f64> = dense<3.0>
  unit.func @scaled(%x: f64) -> f64 {
    // expected-error @below {{is needed where it cannot name @scale, and only a constant can be copied there}}
    %scale = memref.get_global @scale : memref<f64>
    %a = memref.load %scale[] : memref<f64>
    %y = arith.mulf %x, %a : f64
    unit.return %y : f64
  }
}

unit.func @f(%x: f64) -> f64 {
  %y = unit.call @lib::@scaled(%x) : (f64) -> f64
  unit.return %y : f64
}
