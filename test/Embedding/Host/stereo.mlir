// The example compiler's type, which has tangents, is differentiated in both modes.

// RUN: signal-opt %s --tad-derive="function=fan_out mode=grad" --tad-derive="function=fan_out mode=jvp" \
// RUN:   --tad-derive="function=fan_out mode=hessian" --tad-derive="function=branch mode=grad" \
// RUN:   --tad-derive="function=branch mode=jvp" --tad-derive="function=loop mode=grad" \
// RUN:   --tad-derive="function=loop mode=jvp" --tad-derive="function=in_tensor mode=grad" \
// RUN:   --tad-derive="function=custom mode=grad" --lower-signal -o %t
// RUN: tensor-run %t --function=fan_out_grad --input=1 --input=2 | FileCheck %s --check-prefix=FAN-GRAD
// RUN: tensor-run %t --function=fan_out_jvp --input=1 --input=2 --input=1 --input=10 | FileCheck %s --check-prefix=FAN-JVP
// RUN: tensor-run %t --function=fan_out_hessian --input=1 --input=2 | FileCheck %s --check-prefix=FAN-HESSIAN
// RUN: tensor-run %t --function=branch_grad --input=3 | FileCheck %s --check-prefix=TAKEN
// RUN: tensor-run %t --function=branch_grad --input=-3 | FileCheck %s --check-prefix=ZERO
// RUN: tensor-run %t --function=branch_jvp --input=-3 --input=1 | FileCheck %s --check-prefix=ZERO-JVP
// RUN: tensor-run %t --function=loop_grad --input=1 --input=2 | FileCheck %s --check-prefix=LOOP
// RUN: tensor-run %t --function=loop_jvp --input=1 --input=2 --input=1 | FileCheck %s --check-prefix=LOOP
// RUN: tensor-run %t --function=in_tensor_grad --input=3 | FileCheck %s --check-prefix=TENSOR
// RUN: tensor-run %t --function=custom_grad --input=3 | FileCheck %s --check-prefix=CUSTOM
// RUN: tensor-run %t --function=levels --input=3 --input=4 | FileCheck %s --check-prefix=LEVELS

// (x + 1)(x² + y²), in which %p has three uses.
// FAN-GRAD: {{^}}9.0
// FAN-GRAD-NEXT: {{^}}8.0
// FAN-JVP: {{^}}10.0
// FAN-JVP-NEXT: {{^}}89.0
// FAN-HESSIAN: {{^}}8.0
// FAN-HESSIAN-NEXT: {{^}}4.0
// FAN-HESSIAN-NEXT: {{^}}4.0
// FAN-HESSIAN-NEXT: {{^}}4.0
func.func @fan_out(%x: f64, %y: f64) -> f64 {
  %p = signal.join %x, %y
  %scaled = signal.gain %p, %x
  %sum = signal.mix %scaled, %p
  %r = signal.dot %sum, %p
  return %r : f64
}

// 2x³ for a positive x, and otherwise 2. The second region has a zero tangent
// and a zero cotangent.
// TAKEN: {{^}}54.0
// ZERO: {{^}}0.0
// ZERO-JVP: {{^}}2.0
// ZERO-JVP-NEXT: {{^}}0.0
func.func @branch(%x: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %p = signal.join %x, %x
  %ones = signal.join %one, %one
  %is_positive = arith.cmpf ogt, %x, %zero : f64
  %q = scf.if %is_positive -> !signal.stereo {
    %scaled = signal.gain %p, %x
    scf.yield %scaled : !signal.stereo
  } else {
    scf.yield %ones : !signal.stereo
  }
  %other = arith.select %is_positive, %p, %ones : !signal.stereo
  %r = signal.dot %q, %other
  return %r : f64
}

// Each trip scales the value by its left sample, so reverse mode needs a
// tape of stereo values. Two trips from (x, 2x) end in (x⁴, 2x⁴).
// LOOP: {{^}}8.0
func.func @loop(%x: f64, %trips: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %twice = arith.addf %x, %x : f64
  %start = signal.join %x, %twice
  %end = scf.for %i = %c0 to %trips step %c1 iter_args(%p = %start) -> !signal.stereo {
    %first, %second = signal.split %p
    %next = signal.gain %p, %first
    scf.yield %next : !signal.stereo
  }
  %unused, %r = signal.split %end
  return %r : f64
}

// 2x², through a tensor of stereo values that is read whole twice.
// TENSOR: {{^}}12.0
func.func @in_tensor(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %p = signal.join %x, %x
  %silence = signal.silence
  %pair = tensor.from_elements %p, %silence : tensor<2x!signal.stereo>
  %four = tensor.concat dim(0) %pair, %pair
      : (tensor<2x!signal.stereo>, tensor<2x!signal.stereo>) -> tensor<4x!signal.stereo>
  %a = tensor.extract %four[%c0] : tensor<4x!signal.stereo>
  %b = tensor.extract %four[%c2] : tensor<4x!signal.stereo>
  %r = signal.dot %a, %b
  return %r : f64
}

func.func private @same(%p: !signal.stereo) -> !signal.stereo {
  return %p : !signal.stereo
}

func.func private @doubled(%p: !signal.stereo, %q: !signal.stereo, %dp: !signal.stereo) -> !signal.stereo {
  %dq = signal.mix %dp, %dp
  return %dq : !signal.stereo
}

// The rule claims twice the true derivative of 2x².
// CUSTOM: {{^}}24.0
func.func @custom(%x: f64) -> f64 {
  %p = signal.join %x, %x
  %q = tad.custom_call @same(%p) jvp @doubled : (!signal.stereo) -> !signal.stereo
  %r = signal.dot %q, %q
  return %r : f64
}

// The gradient by a stereo value, of which a detached copy is a constant, and by one
// that the output does not depend on.
// LEVELS: {{^}}3.0
// LEVELS-NEXT: {{^}}4.0
// LEVELS-NEXT: {{^}}0.0
// LEVELS-NEXT: {{^}}0.0
func.func @levels(%x: f64, %y: f64) -> (f64, f64, f64, f64) {
  %p = signal.join %x, %y
  %used = tad.watch %p level 1 : !signal.stereo
  %unused = tad.watch %p level 1 : !signal.stereo
  %constant = tad.detach %used : !signal.stereo
  %r = signal.dot %used, %constant
  %g, %h = tad.backward %r wrt %used, %unused level 1 : f64 -> !signal.stereo, !signal.stereo
  %gx, %gy = signal.split %g
  %hx, %hy = signal.split %h
  return %gx, %gy, %hx, %hy : f64, f64, f64, f64
}
