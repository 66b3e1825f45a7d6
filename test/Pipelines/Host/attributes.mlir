// What a derivative keeps of the attributes of its primal.

// RUN: tensor-opt %s --tad-derive="function=f" --tad-derive="function=f mode=jvp wrt=0" \
// RUN:   --tad-derive="function=f mode=vjp wrt=0" --tad-derive="function=f mode=jacobian wrt=0" \
// RUN:   --tad-derive="function=f mode=vmap wrt=1" --tad-derive="function=f mode=split wrt=0" \
// RUN:   --tad-derive="function=f_grad mode=jvp wrt=1" | grep 'func @f_' | FileCheck %s

// CHECK: @f_grad([[X:%arg0: tensor<f32> {host.name = "x"}]], [[Y:%arg1: tensor<f32> {host.axes = \[0\], host.name = "y", llvm.noundef}]])
// CHECK-SAME: -> (tensor<f32>, tensor<f32>) [[C:attributes {llvm.emit_c_interface} {]]
// CHECK-NEXT: @f_jvp([[X]], [[Y]], %arg2: tensor<f32>) -> ([[Z:tensor<f32> {host.name = "z"}]], tensor<f32>) [[C]]
// CHECK-NEXT: @f_vjp([[X]], [[Y]], %arg2: tensor<f32>) -> ([[Z]], tensor<f32>) [[C]]
// CHECK-NEXT: @f_jacobian([[X]], [[Y]]) -> tensor<f32> [[C]]
// CHECK-NEXT: @f_vmap([[X]], %arg1: tensor<?xf32> {host.name = "y"}) -> (tensor<?xf32> {host.name = "z"}) [[C]]
// CHECK-NEXT: @f_forward([[X]], [[Y]]) -> ([[Z]], tensor<f32>) [[C]]
// CHECK-NEXT: @f_backward(%arg0: tensor<f32> {bufferization.writable = false, host.axes = [0], host.name = "y", llvm.noundef},
// CHECK-SAME: %arg1: tensor<f32>) -> tensor<f32> [[C]]
// CHECK-NEXT: @f_grad_jvp([[X]], [[Y]], %arg2: tensor<f32>)
// CHECK-SAME: [[C]]
func.func @f(%x: tensor<f32> {host.name = "x", tad.donated},
             %y: tensor<f32> {host.axes = [0], host.name = "y", llvm.noundef})
    -> (tensor<f32> {host.name = "z"}) attributes {host.entry_point, llvm.emit_c_interface} {
  %z = arith.mulf %x, %y : tensor<f32>
  return %z : tensor<f32>
}
