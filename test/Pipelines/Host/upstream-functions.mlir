// Upstream's other function ops, as the entry and as callees.

// RUN: tensor-opt %s --tad-derive="function=model mode=value_and_grad" --tad-derive="function=model mode=split" \
// RUN:   --tad-derive="function=graph" --tad-derive="function=@device::@cube mode=jvp" \
// RUN:   --tad-derive="function=scaled wrt=0" --tad-derive="function=scaled mode=jvp wrt=0" \
// RUN:   --tad-derive="function=custom" -o %t
// RUN: FileCheck %s --input-file=%t

// RUN: tensor-run %t --function=model_value_and_grad --input=0 > %t.out
// RUN: tensor-run %t --function=graph_grad --input=3 >> %t.out
// RUN: tensor-run %t --function=@device::@cube_jvp --input=2 --input=1 >> %t.out
// RUN: tensor-run %t --function=scaled_grad --input=3 --input=2 >> %t.out
// RUN: tensor-run %t --function=custom_grad --input=3 >> %t.out
// RUN: tensor-run %s --function=@device::@cube --derive=mode=grad --derive=mode=grad --input=2 >> %t.out
// RUN: tensor-opt %s --tad-to-linalg | tensor-run - --function=slope --input=3 >> %t.out
// RUN: tensor-opt %s --tad-to-linalg | tensor-run - --function=custom --input=3 >> %t.out
// RUN: tensor-run %s --function=model --check-gradients --input=0.5 | tail -n 1 >> %t.out
// RUN: FileCheck %s --check-prefix=VALUE --match-full-lines --input-file=%t.out
// VALUE:      0.0
// VALUE-NEXT: 1.0
// VALUE-NEXT: 12.0
// VALUE-NEXT: 8.0
// VALUE-NEXT: 12.0
// VALUE-NEXT: 24.0
// VALUE-NEXT: 5.0
// VALUE-NEXT: 12.0
// VALUE-NEXT: 6.0
// VALUE-NEXT: 3.0
// VALUE-NEXT: gradient of @model: 1 of 1 entries checked, 1 agree

// RUN: not tensor-opt %s --tad-derive=function=shared 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: 'gpu.func' op cannot be transformed: its body must take just its arguments

ml_program.func @model(%x: tensor<f32>) -> tensor<f32> {
  %y = tosa.tanh %x : (tensor<f32>) -> tensor<f32>
  ml_program.return %y : tensor<f32>
}

// Its ops are in no order.
ml_program.subgraph @graph(%x: f64) -> f64 {
  %y = arith.addf %square, %square : f64
  %square = arith.mulf %x, %x : f64
  ml_program.output %y : f64
}

// CHECK-LABEL: gpu.module @device
// CHECK:         gpu.func @cube_jvp(%arg0: f32, %arg1: f32) -> (f32, f32)
// CHECK:           gpu.return %{{.*}}, %{{.*}} : f32, f32
gpu.module @device {
  gpu.func @cube(%x: f32) -> f32 {
    %square = arith.mulf %x, %x : f32
    %y = arith.mulf %square, %x : f32
    gpu.return %y : f32
  }
  gpu.func @shared(%x: f32) -> f32 workgroup(%tile: memref<4xf32, #gpu.address_space<workgroup>>) {
    gpu.return %x : f32
  }
}

llvm.func internal @square(%x: f64) -> f64 {
  %y = arith.mulf %x, %x : f64
  llvm.return %y : f64
}

llvm.func internal @scaled(%x: f64 {llvm.noundef}, %c: f64) -> f64 {
  %a = llvm.call @square(%x) : (f64) -> f64
  %b = llvm.call @square(%c) : (f64) -> f64
  %y = arith.mulf %a, %b : f64
  llvm.return %y : f64
}

// CHECK-LABEL: llvm.func @slope(
// CHECK-NEXT:    arith.addf
// CHECK-NEXT:    llvm.return
llvm.func @slope(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  %y = llvm.call @square(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  llvm.return %g : f64
}

ml_program.func private @same(%x: f64) -> f64 {
  ml_program.return %x : f64
}

ml_program.func private @five_times(%x: f64, %y: f64, %dx: f64) -> f64 {
  %five = arith.constant 5.0 : f64
  %dy = arith.mulf %five, %dx : f64
  ml_program.return %dy : f64
}

ml_program.func @custom(%x: f64) -> f64 {
  %y = tad.custom_call @same(%x) jvp @five_times : (f64) -> f64
  ml_program.return %y : f64
}

// CHECK-LABEL: ml_program.func @model_value_and_grad(
// CHECK:         ml_program.return
// CHECK:       ml_program.func @model_forward(
// CHECK:       ml_program.func @model_backward(
// CHECK:       ml_program.subgraph @graph_grad(
// CHECK:         ml_program.output

// The call that no derivative passes through stays what it was.
// CHECK:       llvm.func @scaled_grad(%arg0: f64 {llvm.noundef}, %arg1: f64) -> f64 {
// CHECK:         llvm.call @square(%arg1)
// An `llvm.func` has at most one result.
// CHECK:       func.func @scaled_jvp(
// CHECK:         llvm.call @square(%arg1)
