// RUN: tensor-opt %s --tad-raise-loops=explain --verify-diagnostics | FileCheck %s

!V = tensor<20xf64>
!D = tensor<?xf64>
!M = tensor<20x20xf64>

func.func @recurrence(%x: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  // expected-remark @below {{not raised: a trip depends on another}}
  %r = scf.for %i = %c1 to %c20 step %c1 iter_args(%t = %x) -> !V {
    %before = arith.subi %i, %c1 : index
    %a = tensor.extract %t[%before] : !V
    %u = tensor.insert %a into %t[%i] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

func.func @unknown_distance(%x: !V, %distance: index) -> !V {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  // expected-remark @below {{not raised: a trip depends on another}}
  %r = scf.for %i = %c1 to %c20 step %c1 iter_args(%t = %x) -> !V {
    %other = arith.addi %i, %distance : index
    %a = tensor.extract %t[%other] : !V
    %u = tensor.insert %a into %t[%i] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

// The sum wraps to a negative index on the last trips, so it is no slice.
func.func @narrow_index(%x: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  // expected-remark @below {{not raised: it writes elements that make no slice}}
  %r = scf.for %i = %c1 to %c20 step %c1 iter_args(%t = %x) -> !V {
    %byte = arith.index_cast %i : index to i8
    %far = arith.constant 120 : i8
    %sum = arith.addi %byte, %far : i8
    %at = arith.index_cast %sum : i8 to index
    %u = tensor.insert %zero into %t[%at] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

func.func @last_write_wins(%x: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  // expected-remark @below {{not raised: it overwrites an element on each trip}}
  %r = scf.for %i = %c1 to %c20 step %c1 iter_args(%t = %x) -> !V {
    %a = tensor.extract %x[%i] : !V
    %u = tensor.insert %a into %t[%c0] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

func.func @effect(%x: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  // expected-remark @below {{not raised: it holds more than arithmetic on elements}}
  %r = scf.for %i = %c1 to %c20 step %c1 iter_args(%t = %x) -> !V {
    vector.print %i : index
    %a = tensor.extract %t[%i] : !V
    %b = math.sin %a : f64
    %u = tensor.insert %b into %t[%i] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

func.func @checkpointed(%x: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  // expected-remark @below {{not raised: it is checkpointed}}
  %r = scf.for %i = %c1 to %c20 step %c1 iter_args(%t = %x) -> !V {
    %a = tensor.extract %t[%i] : !V
    %b = math.sin %a : f64
    %u = tensor.insert %b into %t[%i] : !V
    scf.yield %u : !V
  } {tad.checkpoint}
  return %r : !V
}

func.func @short(%x: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // expected-remark @below {{not raised: it may have too few trips}}
  %r = scf.for %i = %c1 to %c4 step %c1 iter_args(%t = %x) -> !V {
    %a = tensor.extract %t[%i] : !V
    %b = math.sin %a : f64
    %u = tensor.insert %b into %t[%i] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

func.func @running_sums(%x: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  // expected-remark @below {{not raised: a carried scalar is a recurrence}}
  %r:2 = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %x, %sum = %zero) -> (!V, f64) {
    %a = tensor.extract %x[%i] : !V
    %next = arith.addf %sum, %a : f64
    %u = tensor.insert %next into %t[%i] : !V
    scf.yield %u, %next : !V, f64
  }
  return %r#0 : !V
}

// The row is read only to the left of the element that is written.
// CHECK-LABEL: @triangular(
// CHECK: scf.for %[[I:[^ ]*]] =
// CHECK-NOT: scf.{{for|if}}
// CHECK: extract_slice %{{.*}}[%[[I]], 0] [1, %[[I]]] [1, 1]
// CHECK-NOT: scf.{{for|if}}
// CHECK: return
func.func @triangular(%a: !M) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  // expected-remark @below {{not raised: its trips do not make a box}}
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %a) -> !M {
    // expected-remark @below {{raised to linalg}}
    %row = scf.for %k = %c0 to %i step %c1 iter_args(%u = %t) -> !M {
      %x = tensor.extract %u[%i, %k] : !M
      %old = tensor.extract %u[%i, %i] : !M
      %new = arith.subf %old, %x : f64
      %v = tensor.insert %new into %u[%i, %i] : !M
      scf.yield %v : !M
    }
    scf.yield %row : !M
  }
  return %r : !M
}

// CHECK-LABEL: @both_forms(
// CHECK: %[[LONG:.*]] = arith.cmpi sge, %{{.*}}, %c16 {tad.long_loops}
// CHECK: scf.if %[[LONG]]
// CHECK-NEXT: scf.for
// CHECK-NOT: scf.for
// CHECK: linalg.generic
// CHECK: } else {
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.for
func.func @both_forms(%x: !D, %steps: index) -> !D {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !D
  // expected-remark @below {{not raised: it overwrites an element on each trip}}
  %r = scf.for %step = %c0 to %steps step %c1 iter_args(%t = %x) -> !D {
    // expected-remark @below {{raised to linalg}}
    %next = scf.for %i = %c0 to %n step %c1 iter_args(%u = %t) -> !D {
      %a = tensor.extract %u[%i] : !D
      %b = math.sin %a : f64
      %v = tensor.insert %b into %u[%i] : !D
      scf.yield %v : !D
    }
    scf.yield %next : !D
  }
  return %r : !D
}

func.func @sparse_rows(%starts: tensor<21xindex>, %values: !D) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  // expected-remark @below {{not raised: its trips do not make a box}}
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%total = %zero) -> f64 {
    %after = arith.addi %i, %c1 : index
    %from = tensor.extract %starts[%i] : tensor<21xindex>
    %to = tensor.extract %starts[%after] : tensor<21xindex>
    // expected-remark @below {{not raised: it may have too few trips}}
    %row = scf.for %k = %from to %to step %c1 iter_args(%sum = %total) -> f64 {
      %a = tensor.extract %values[%k] : !D
      %next = arith.addf %sum, %a : f64
      scf.yield %next : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}

// All distances at once would take memory quadratic in the number of points.
func.func @all_pairs(%p: tensor<9000x8xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9000 = arith.constant 9000 : index
  %zero = arith.constant 0.0 : f64
  // expected-remark @below {{not raised: its partial results would take too much memory}}
  %r = scf.for %i = %c0 to %c9000 step %c1 iter_args(%total = %zero) -> f64 {
    // expected-remark @below {{raised to linalg}}
    %row = scf.for %j = %c0 to %c9000 step %c1 iter_args(%part = %total) -> f64 {
      %dot = scf.for %k = %c0 to %c8 step %c1 iter_args(%sum = %zero) -> f64 {
        %a = tensor.extract %p[%i, %k] : tensor<9000x8xf64>
        %b = tensor.extract %p[%j, %k] : tensor<9000x8xf64>
        %next = math.fma %a, %b, %sum : f64
        scf.yield %next : f64
      }
      %weight = math.exp %dot : f64
      %next = arith.addf %part, %weight : f64
      scf.yield %next : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}

func.func @neighbours(%x: !V, %near: tensor<20x20xindex>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  // expected-remark @below {{not raised: a carried scalar is a recurrence}}
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%state = %zero) -> f64 {
    // expected-remark @below {{not raised: it is repeated, and only reduces what it gathers}}
    %row = scf.for %k = %c0 to %c20 step %c1 iter_args(%sum = %state) -> f64 {
      %j = tensor.extract %near[%i, %k] : tensor<20x20xindex>
      %a = tensor.extract %x[%j] : !V
      %next = arith.addf %sum, %a : f64
      scf.yield %next : f64
    }
    %next = math.sin %row : f64
    scf.yield %next : f64
  }
  return %r : f64
}
