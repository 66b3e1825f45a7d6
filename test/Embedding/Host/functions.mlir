// A host's own function, return and call ops, in a symbol table of its own.

// RUN: unit-opt %s --derive-marked --tad-derive="function=f wrt=0" --tad-derive="function=f mode=split wrt=0" \
// RUN:   --tad-derive="function=@lib::@power mode=jvp" --tad-derive="function=far mode=jvp" \
// RUN:   --tad-derive="function=plain" --tad-derive="function=scale mode=vjp shadows=true" \
// RUN:   --tad-derive="function=plain_grad name=curvature" \
// RUN:   | FileCheck %s --implicit-check-not=func.call --implicit-check-not=tad_
// RUN: unit-opt %s --tad-to-linalg | FileCheck %s --check-prefix=LEVELS --implicit-check-not=tad. --implicit-check-not=func.call

// CHECK-LABEL: unit.library @lib
unit.library @lib {
  memref.global "private" constant @scale : memref<f64> = dense<3.0>
  unit.func private @noise() -> f64

  // This call comes first, but must not be the model for new ones.
  unit.func private @frozen(%x: f64) -> f64 {
    %y = unit.frozen_call @twice(%x) : (f64) -> f64
    unit.return %y : f64
  }

  unit.func private @twice(%x: f64) -> f64 {
    %y = arith.addf %x, %x : f64
    unit.return %y : f64
  }

  unit.func @scaled(%x: f64, %c: f64) -> f64 {
    %scale = memref.get_global @scale : memref<f64>
    %a = memref.load %scale[] : memref<f64>
    %b = unit.call @twice(%c) : (f64) -> f64
    %n = unit.call @noise() : () -> f64
    %ab = arith.mulf %a, %b : f64
    %abn = arith.mulf %ab, %n : f64
    %y = arith.mulf %x, %abn : f64
    unit.return %y : f64
  }

  unit.func @square(%x: f64) -> f64 attributes {derive, tied = [0]} {
    %y = arith.mulf %x, %x : f64
    unit.return %y : f64
  }

  unit.func @power(%x: f64, %n: i64) -> f64 {
    %one = arith.constant 1 : i64
    %last = arith.cmpi eq, %n, %one : i64
    %y = scf.if %last -> f64 {
      scf.yield %x : f64
    } else {
      %m = arith.subi %n, %one : i64
      %rest = unit.call @power(%x, %m) : (f64, i64) -> f64
      %product = arith.mulf %x, %rest : f64
      scf.yield %product : f64
    }
    unit.return %y : f64
  }

  // CHECK:      unit.func @square_grad(%arg0: f64) -> f64 attributes {target = "cpu"} {
  // CHECK-NEXT:   %0 = arith.addf %arg0, %arg0
  // CHECK-NEXT:   unit.return %0
  // CHECK:      unit.func @power_jvp(
  // CHECK-NEXT:   unit.call @power_dual(
  // CHECK:      unit.func private @power_dual(
  // CHECK:        unit.call @power_dual(
  // CHECK:      unit.end
  unit.end
}

// The name is also that of another function of the library.
unit.func private @twice(%x: f64) -> f64 {
  unit.return %x : f64
}

// LEVELS-LABEL: unit.func @slope(
// LEVELS:         %[[C:.*]] = unit.call @lib::@square(%arg1) {hot}
// LEVELS:         arith.mulf %[[C]], %arg0
// LEVELS:         unit.return
unit.func @slope(%x: f64, %c: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  %a = unit.call @lib::@square(%w) : (f64) -> f64
  %b = unit.call @lib::@square(%c) {hot} : (f64) -> f64
  %y = arith.mulf %a, %b : f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  unit.return %g : f64
}

unit.func @f(%x: f64 {unit.name = "x"}, %c: f64) -> f64 {
  %rank = unit.rank
  %frozen = unit.frozen_call @lib::@square(%x) : (f64) -> f64
  %a = unit.call @lib::@scaled(%x, %c) : (f64, f64) -> f64
  %b = unit.call @twice(%c) : (f64) -> f64
  %ab = arith.mulf %a, %b : f64
  %abr = arith.mulf %ab, %rank : f64
  %y = arith.addf %abr, %frozen : f64
  unit.return %y : f64
}

unit.func @far(%x: f64, %n: i64) -> f64 {
  %y = unit.call @lib::@power(%x, %n) : (f64, i64) -> f64
  unit.return %y : f64
}

func.func @plain(%x: f64) -> f64 {
  %y = unit.call @lib::@square(%x) : (f64) -> f64
  return %y : f64
}

unit.func @scale(%cell: memref<f64>) {
  %x = memref.load %cell[] : memref<f64>
  %y = unit.call @lib::@square(%x) : (f64) -> f64
  memref.store %y, %cell[] : memref<f64>
  unit.return
}

// What the inlined callee names in its library is copied.
// CHECK-LABEL: unit.func @f_grad(%arg0: f64 {unit.name = "x"}, %arg1: f64) -> f64
// CHECK:         unit.rank
// CHECK:         unit.frozen_call @lib::@square(%arg0)
// CHECK:         memref.get_global @lib.scale
// CHECK:         unit.call @lib.twice(%arg1)
// CHECK:         unit.call @noise()
// CHECK:         unit.call @twice(%arg1)
// CHECK:       memref.global "private" constant @lib.scale
// CHECK:       unit.func private @lib.twice(
// CHECK:       unit.func private @noise() -> f64
// CHECK:       unit.func @f_forward(
// CHECK:       unit.func @f_backward(
// CHECK-LABEL: unit.func @far_jvp(
// CHECK-NEXT:    unit.call @lib.power_dual(
// CHECK-LABEL: unit.func @scale_vjp(%arg0: memref<f64>, %arg1: memref<f64>) attributes
// CHECK-LABEL: func.func @curvature(
// CHECK-NEXT:    arith.constant 2.0
