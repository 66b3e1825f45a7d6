// Functions of the LLVM dialect, as a C front end leaves them.

// RUN: tensor-opt %s --tad-lift-llvm-ops | FileCheck %s
// RUN: %expect %s
// RUN: tensor-opt %s --tad-derive="function=power wrt=0" | FileCheck %s --check-prefix=DERIVED
// RUN: tensor-run %s --function=all --check-gradients --input=0.3 --input=0.8 | FileCheck %s --check-prefix=ALL
// RUN: tensor-opt %s --tad-lift-llvm-ops | tensor-run - --function=calls_all --input=0.3 --input=0.8 -O0 > %t.lifted
// RUN: tensor-run %s --function=calls_all --input=0.3 --input=0.8 -O0 | diff - %t.lifted
// ALL: 2 of 2 entries checked, 2 agree

// CHECK-LABEL: llvm.mlir.global
// CHECK-NEXT:    llvm.mlir.constant
llvm.mlir.global internal constant @two() : f64 {
  %two = llvm.mlir.constant(2.0 : f64) : f64
  llvm.return %two : f64
}

llvm.func @exp(f64) -> f64

// exp(x^(n + 1))
// CHECK-LABEL: llvm.func @power(
// CHECK:         cf.br
// CHECK:         arith.cmpi slt
// CHECK:         cf.cond_br
// CHECK:         arith.mulf
// CHECK:         arith.addi
// CHECK:         llvm.return
// DERIVED-LABEL: llvm.func @power_grad(
// DERIVED:         scf.for
llvm.func @power(%x: f64, %n: i32) -> f64 {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^test(%c0, %x : i32, f64)
^test(%i: i32, %v: f64):
  %more = llvm.icmp "slt" %i, %n : i32
  llvm.cond_br %more, ^body, ^done
^body:
  %next = llvm.fmul %v, %x : f64
  %j = llvm.add %i, %c1 overflow<nsw> : i32
  llvm.br ^test(%j, %next : i32, f64)
^done:
  %y = llvm.call @exp(%v) : (f64) -> f64
  llvm.return %y : f64
}

// EXPECT: grad (1.0) == 3 * e
// EXPECT: grad jvp (1.0, 1.0) == 3 * e, 15 * e
// EXPECT: grad vmap ([0.0, 1.0]) == [0, 3 * e]
func.func @cubed(%x: f64) -> f64 {
  %n = arith.constant 2 : i32
  %y = llvm.call @power(%x, %n) : (f64, i32) -> f64
  return %y : f64
}

// CHECK-LABEL: func.func @pick(
// CHECK:         cf.switch
// EXPECT: grad (3.0, 7) == 6
// EXPECT: grad (3.0, 0) == -1
func.func @pick(%x: f64, %key: i64) -> f64 {
  %square = llvm.fmul %x, %x : f64
  %minus = llvm.fneg %x : f64
  llvm.switch %key : i64, ^done(%minus : f64) [7: ^done(%square : f64)]
^done(%y: f64):
  return %y : f64
}

func.func @calls_all(%x: f64, %y: f64) -> f64 {
  %z = llvm.call @all(%x, %y) : (f64, f64) -> f64
  return %z : f64
}

// A weighted sum of each op, so that a wrong twin changes the value.
// CHECK-LABEL: llvm.func @all(
// CHECK-NOT:     = llvm.
llvm.func @all(%x: f64, %y: f64) -> f64 {
  %n = llvm.mlir.constant(3 : i32) : i32
  %less = llvm.fcmp "ult" %x, %y : f64
  %s0 = llvm.mlir.constant(0.0 : f64) : f64
  %t0 = llvm.intr.acos(%y) : (f64) -> f64
  %s1 = llvm.intr.fma(%s0, %y, %t0) : (f64, f64, f64) -> f64
  %t1 = llvm.intr.asin(%y) : (f64) -> f64
  %s2 = llvm.intr.fma(%s1, %y, %t1) : (f64, f64, f64) -> f64
  %t2 = llvm.intr.atan(%y) : (f64) -> f64
  %s3 = llvm.intr.fma(%s2, %y, %t2) : (f64, f64, f64) -> f64
  %t3 = llvm.intr.ceil(%y) : (f64) -> f64
  %s4 = llvm.intr.fma(%s3, %y, %t3) : (f64, f64, f64) -> f64
  %t4 = llvm.intr.cos(%y) : (f64) -> f64
  %s5 = llvm.intr.fma(%s4, %y, %t4) : (f64, f64, f64) -> f64
  %t5 = llvm.intr.cosh(%y) : (f64) -> f64
  %s6 = llvm.intr.fma(%s5, %y, %t5) : (f64, f64, f64) -> f64
  %t6 = llvm.intr.exp(%y) : (f64) -> f64
  %s7 = llvm.intr.fma(%s6, %y, %t6) : (f64, f64, f64) -> f64
  %t7 = llvm.intr.exp2(%y) : (f64) -> f64
  %s8 = llvm.intr.fma(%s7, %y, %t7) : (f64, f64, f64) -> f64
  %t8 = llvm.intr.fabs(%y) : (f64) -> f64
  %s9 = llvm.intr.fma(%s8, %y, %t8) : (f64, f64, f64) -> f64
  %t9 = llvm.intr.floor(%y) : (f64) -> f64
  %s10 = llvm.intr.fma(%s9, %y, %t9) : (f64, f64, f64) -> f64
  %t10 = llvm.intr.log(%y) : (f64) -> f64
  %s11 = llvm.intr.fma(%s10, %y, %t10) : (f64, f64, f64) -> f64
  %t11 = llvm.intr.log10(%y) : (f64) -> f64
  %s12 = llvm.intr.fma(%s11, %y, %t11) : (f64, f64, f64) -> f64
  %t12 = llvm.intr.log2(%y) : (f64) -> f64
  %s13 = llvm.intr.fma(%s12, %y, %t12) : (f64, f64, f64) -> f64
  %t13 = llvm.intr.round(%y) : (f64) -> f64
  %s14 = llvm.intr.fma(%s13, %y, %t13) : (f64, f64, f64) -> f64
  %t14 = llvm.intr.roundeven(%y) : (f64) -> f64
  %s15 = llvm.intr.fma(%s14, %y, %t14) : (f64, f64, f64) -> f64
  %t15 = llvm.intr.sin(%y) : (f64) -> f64
  %s16 = llvm.intr.fma(%s15, %y, %t15) : (f64, f64, f64) -> f64
  %t16 = llvm.intr.sinh(%y) : (f64) -> f64
  %s17 = llvm.intr.fma(%s16, %y, %t16) : (f64, f64, f64) -> f64
  %t17 = llvm.intr.sqrt(%y) : (f64) -> f64
  %s18 = llvm.intr.fma(%s17, %y, %t17) : (f64, f64, f64) -> f64
  %t18 = llvm.intr.tan(%y) : (f64) -> f64
  %s19 = llvm.intr.fma(%s18, %y, %t18) : (f64, f64, f64) -> f64
  %t19 = llvm.intr.tanh(%y) : (f64) -> f64
  %s20 = llvm.intr.fma(%s19, %y, %t19) : (f64, f64, f64) -> f64
  %t20 = llvm.intr.trunc(%y) : (f64) -> f64
  %s21 = llvm.intr.fma(%s20, %y, %t20) : (f64, f64, f64) -> f64
  %t21 = llvm.intr.maximum(%x, %y) : (f64, f64) -> f64
  %s22 = llvm.intr.fma(%s21, %y, %t21) : (f64, f64, f64) -> f64
  %t22 = llvm.intr.maxnum(%x, %y) : (f64, f64) -> f64
  %s23 = llvm.intr.fma(%s22, %y, %t22) : (f64, f64, f64) -> f64
  %t23 = llvm.intr.minimum(%x, %y) : (f64, f64) -> f64
  %s24 = llvm.intr.fma(%s23, %y, %t23) : (f64, f64, f64) -> f64
  %t24 = llvm.intr.minnum(%x, %y) : (f64, f64) -> f64
  %s25 = llvm.intr.fma(%s24, %y, %t24) : (f64, f64, f64) -> f64
  %t25 = llvm.intr.atan2(%x, %y) : (f64, f64) -> f64
  %s26 = llvm.intr.fma(%s25, %y, %t25) : (f64, f64, f64) -> f64
  %t26 = llvm.intr.copysign(%x, %y) : (f64, f64) -> f64
  %s27 = llvm.intr.fma(%s26, %y, %t26) : (f64, f64, f64) -> f64
  %t27 = llvm.intr.pow(%x, %y) : (f64, f64) -> f64
  %s28 = llvm.intr.fma(%s27, %y, %t27) : (f64, f64, f64) -> f64
  %t28 = llvm.fadd %y, %x : f64
  %s29 = llvm.intr.fma(%s28, %y, %t28) : (f64, f64, f64) -> f64
  %t29 = llvm.fsub %y, %x : f64
  %s30 = llvm.intr.fma(%s29, %y, %t29) : (f64, f64, f64) -> f64
  %t30 = llvm.fdiv %y, %x : f64
  %s31 = llvm.intr.fma(%s30, %y, %t30) : (f64, f64, f64) -> f64
  %t31 = llvm.frem %y, %x : f64
  %s32 = llvm.intr.fma(%s31, %y, %t31) : (f64, f64, f64) -> f64
  %t32 = llvm.intr.fmuladd(%x, %y, %x) : (f64, f64, f64) -> f64
  %s33 = llvm.intr.fma(%s32, %y, %t32) : (f64, f64, f64) -> f64
  %t33 = llvm.intr.powi(%x, %n) : (f64, i32) -> f64
  %s34 = llvm.intr.fma(%s33, %y, %t33) : (f64, f64, f64) -> f64
  %t34 = llvm.sitofp %n : i32 to f64
  %s35 = llvm.intr.fma(%s34, %y, %t34) : (f64, f64, f64) -> f64
  %t35 = llvm.select %less, %x, %y : i1, f64
  %s36 = llvm.intr.fma(%s35, %y, %t35) : (f64, f64, f64) -> f64
  llvm.return %s36 : f64
}

// CHECK-LABEL: llvm.func @larger(
llvm.func @larger(%a: i64, %b: i64) -> i64 {
  %less = llvm.icmp "slt" %a, %b : i64
  llvm.cond_br %less, ^second, ^first
^first:
  llvm.return %a : i64
^second:
  llvm.return %b : i64
}

// The tuned path inlines those branches among ops on tensors.
// EXPECT: (3, 5) == [5, 5]
func.func @twice(%a: i64, %b: i64) -> tensor<2xi64> {
  %larger = llvm.call @larger(%a, %b) : (i64, i64) -> i64
  %both = tensor.splat %larger : tensor<2xi64>
  return %both : tensor<2xi64>
}
