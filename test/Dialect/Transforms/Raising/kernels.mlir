// RUN: tensor-opt %s --tad-raise-loops --tad-simplify --mlir-print-local-scope | FileCheck %s --implicit-check-not=scf.for
// RUN: %expect %s

!V = tensor<20xf64>
!D = tensor<?xf64>
!M = tensor<20x20xf64>

// CHECK-LABEL: @stencil(
// CHECK-DAG: extract_slice %arg0[0] [18] [1]
// CHECK-DAG: extract_slice %arg0[2] [18] [1]
// CHECK: %[[R:.*]] = linalg.generic
// CHECK: insert_slice %[[R]] into %arg1[1] [18] [1]
// EXPECT: (arange(20.0), ones(20)) == r_[1, arange(18) * arange(2, 20), 1]
func.func @stencil(%x: !V, %y: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c19 = arith.constant 19 : index
  %r = scf.for %i = %c1 to %c19 step %c1 iter_args(%t = %y) -> !V {
    %before = arith.subi %i, %c1 : index
    %after = arith.addi %i, %c1 : index
    %a = tensor.extract %x[%before] : !V
    %b = tensor.extract %x[%after] : !V
    %p = arith.mulf %a, %b : f64
    %u = tensor.insert %p into %t[%i] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

// Two statements, of which the second is left as a plain product of matrices.
// CHECK-LABEL: @gemm(
// CHECK: %[[C:.*]] = linalg.generic {{.*}} ins(%arg1
// CHECK: %[[A:.*]] = linalg.generic {{.*}} ins(%arg2
// CHECK: iterator_types = ["parallel", "reduction", "parallel"]
// CHECK-SAME: %[[A]]
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf {{.*}} {tad.from_loop}
// EXPECT: (2.0, ones((20, 20)), tri(20), tri(20).T) == 2 + 2 * tri(20) @ tri(20).T
// EXPECT: vjp:wrt=2 (2.0, ones((20, 20)), tri(20), tri(20).T, eye(20)) == 2 + 2 * tri(20) @ tri(20).T, 2 * tri(20)
func.func @gemm(%alpha: f64, %c: !M, %a: !M, %b: !M) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %c) -> !M {
    %scaled = scf.for %j = %c0 to %c20 step %c1 iter_args(%u = %t) -> !M {
      %old = tensor.extract %u[%i, %j] : !M
      %new = arith.mulf %old, %alpha : f64
      %v = tensor.insert %new into %u[%i, %j] : !M
      scf.yield %v : !M
    }
    %summed = scf.for %k = %c0 to %c20 step %c1 iter_args(%u = %scaled) -> !M {
      %row = scf.for %j = %c0 to %c20 step %c1 iter_args(%v = %u) -> !M {
        %aik = tensor.extract %a[%i, %k] : !M
        %bkj = tensor.extract %b[%k, %j] : !M
        %factor = arith.mulf %alpha, %aik : f64
        %term = arith.mulf %factor, %bkj : f64
        %old = tensor.extract %v[%i, %j] : !M
        %new = arith.addf %old, %term : f64
        %w = tensor.insert %new into %v[%i, %j] : !M
        scf.yield %w : !M
      }
      scf.yield %row : !M
    }
    scf.yield %summed : !M
  }
  return %r : !M
}

// An accumulator gets an element for each row.
// CHECK-LABEL: @norms(
// CHECK: %[[SUMS:.*]] = linalg.generic {{.*}} ["parallel", "reduction"]} ins(%arg0
// CHECK: linalg.generic {{.*}} ["reduction"]} ins(%[[SUMS]]
// CHECK: math.sqrt
// EXPECT: value_and_grad (tri(20)) == sum(sqrt(arange(1, 21))), tri(20) / sqrt(arange(1, 21))[:, None]
func.func @norms(%a: !M) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%total = %zero) -> f64 {
    %squares = scf.for %j = %c0 to %c20 step %c1 iter_args(%sum = %zero) -> f64 {
      %x = tensor.extract %a[%i, %j] : !M
      %next = math.fma %x, %x, %sum : f64
      scf.yield %next : f64
    }
    %norm = math.sqrt %squares : f64
    %next = arith.addf %total, %norm : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// Each element is read before it is overwritten.
// CHECK-LABEL: @shift_in_place(
// CHECK: extract_slice %arg0[1] [19] [1]
// EXPECT: (arange(20.0)) == r_[1:20, 19]
func.func @shift_in_place(%x: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c19 = arith.constant 19 : index
  %r = scf.for %i = %c0 to %c19 step %c1 iter_args(%t = %x) -> !V {
    %after = arith.addi %i, %c1 : index
    %a = tensor.extract %t[%after] : !V
    %u = tensor.insert %a into %t[%i] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

// Odd elements are written and even ones read.
// CHECK-LABEL: @red_black(
// CHECK: extract_slice %arg0[0] [20] [2]
// CHECK: insert_slice {{.*}} into %arg0[1] [20] [2]
// EXPECT: (arange(40.0)) == arange(40) // 2 * 2
func.func @red_black(%x: tensor<40xf64>) -> tensor<40xf64> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c40 = arith.constant 40 : index
  %r = scf.for %i = %c1 to %c40 step %c2 iter_args(%t = %x) -> tensor<40xf64> {
    %before = arith.subi %i, %c1 : index
    %a = tensor.extract %t[%before] : tensor<40xf64>
    %u = tensor.insert %a into %t[%i] : tensor<40xf64>
    scf.yield %u : tensor<40xf64>
  }
  return %r : tensor<40xf64>
}

// CHECK-LABEL: @reversed(
// CHECK: extract_slice %arg0[%{{.*}}] [%{{.*}}] [-1]
// EXPECT: grad (arange(4.0), 1, 4) == [0, 2, 4, 0]
// EXPECT: (arange(4.0), 9, 9) == 0
// EXPECT: grad (arange(4.0), 9, -9) == zeros(4)
func.func @reversed(%x: !D, %from: index, %n: index) -> f64 {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %from to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %last = arith.subi %n, %c1 : index
    %mirrored = arith.subi %last, %i : index
    %a = tensor.extract %x[%mirrored] : !D
    %next = math.fma %a, %a, %sum : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// CHECK-LABEL: @row_major(
// CHECK: tensor.expand_shape
// CHECK: tensor.collapse_shape
// EXPECT: (ones(7), 2, 3) == [0, 0, 0, 1, 1, 1, 1]
// EXPECT: (ones(7), -2, -3) == ones(7)
func.func @row_major(%x: !D, %rows: index, %columns: index) -> !D {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %rows step %c1 iter_args(%t = %x) -> !D {
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%u = %t) -> !D {
      %start = arith.muli %i, %columns : index
      %at = arith.addi %start, %j : index
      %integer = arith.index_cast %i : index to i64
      %real = arith.sitofp %integer : i64 to f64
      %old = tensor.extract %u[%at] : !D
      %new = arith.mulf %old, %real : f64
      %v = tensor.insert %new into %u[%at] : !D
      scf.yield %v : !D
    }
    scf.yield %row : !D
  }
  return %r : !D
}

// CHECK-LABEL: @convolution(
// CHECK: affine_map<(d0, d1) -> (d0 - d1 + 2)>
// EXPECT: (arange(22.0), [1.0, 2.0, 4.0], zeros(20)) == convolve(arange(22), [1, 2, 4], "valid")
func.func @convolution(%x: tensor<22xf64>, %w: tensor<3xf64>, %y: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c22 = arith.constant 22 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c2 to %c22 step %c1 iter_args(%t = %y) -> !V {
    %dot = scf.for %k = %c0 to %c3 step %c1 iter_args(%sum = %zero) -> f64 {
      %at = arith.subi %i, %k : index
      %a = tensor.extract %x[%at] : tensor<22xf64>
      %b = tensor.extract %w[%k] : tensor<3xf64>
      %next = math.fma %a, %b, %sum : f64
      scf.yield %next : f64
    }
    %at = arith.subi %i, %c2 : index
    %u = tensor.insert %dot into %t[%at] : !V
    scf.yield %u : !V
  }
  return %r : !V
}

// The branch is what keeps the gather in range.
// CHECK-LABEL: @guarded(
// CHECK: linalg.generic
// CHECK: scf.if
// CHECK: tensor.extract %arg0
// EXPECT: vjp:wrt=0,2 ([5.0, 7.0], arange(20), ones(20), arange(1.0, 21)) == r_[5, 7, ones(18)], [1, 2], r_[0, 0, 3:21]
func.func @guarded(%table: !D, %ids: tensor<20xindex>, %y: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %size = tensor.dim %table, %c0 : !D
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %y) -> !V {
    %id = tensor.extract %ids[%i] : tensor<20xindex>
    %exists = arith.cmpi ult, %id, %size : index
    %u = scf.if %exists -> !V {
      %a = tensor.extract %table[%id] : !D
      %v = tensor.insert %a into %t[%i] : !V
      scf.yield %v : !V
    } else {
      scf.yield %t : !V
    }
    scf.yield %u : !V
  }
  return %r : !V
}

// With an empty inner loop nothing is accessed, so nothing is out of range.
// CHECK-LABEL: @empty_inner_loop(
// EXPECT: value_and_grad (ones(2), 99, 99, 0) == 0, zeros(2)
// EXPECT: value_and_grad ([2.0, 3.0], 1, 2, 5) == 75, [15, 40]
func.func @empty_inner_loop(%x: !D, %at: index, %m: index, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %m step %c1 iter_args(%total = %zero) -> f64 {
    %row = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %total) -> f64 {
      %a = tensor.extract %x[%i] : !D
      %b = tensor.extract %x[%at] : !D
      %next = math.fma %a, %b, %sum : f64
      scf.yield %next : f64
    }
    scf.yield %row : f64
  }
  return %r : f64
}

// A loop shares a tie between two values at a time.
// CHECK-LABEL: @ties(
// CHECK: arith.maximumf {{.*}} {tad.from_loop}
// EXPECT: grad ([4.0, 4.0, 1.0, 4.0]) == [0.25, 0.25, 0, 0.5]
func.func @ties(%x: !D) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = tensor.dim %x, %c0 : !D
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%best = %zero) -> f64 {
    %a = tensor.extract %x[%i] : !D
    %next = arith.maximumf %best, %a : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// Zero wins, as it does in the loops and does not in `linalg.matmul`.
// CHECK-LABEL: @zero_wins(
// EXPECT: vjp:wrt=0 (ones((20, 20)), diag(r_[inf, ones(19)]), zeros((20, 20)), 1 - eye(20)[[0] * 20]) == c_[full(20, inf), ones((20, 19))], 1 - eye(20)[[0] * 20]
func.func @zero_wins(%a: !M, %b: !M, %c: !M) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %c) -> !M {
    %row = scf.for %j = %c0 to %c20 step %c1 iter_args(%u = %t) -> !M {
      %dot = scf.for %k = %c0 to %c20 step %c1 iter_args(%sum = %zero) -> f64 {
        %aik = tensor.extract %a[%i, %k] : !M
        %bkj = tensor.extract %b[%k, %j] : !M
        %term = arith.mulf %aik, %bkj : f64
        %next = arith.addf %sum, %term : f64
        scf.yield %next : f64
      }
      %v = tensor.insert %dot into %u[%i, %j] : !M
      scf.yield %v : !M
    }
    scf.yield %row : !M
  }
  return %r : !M
}

func.func private @potential(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}

// The call is inlined, and its result is computed once for both statements.
// CHECK-LABEL: @shared(
// CHECK: math.exp
// CHECK-NOT: math.exp
// EXPECT: vjp (ones(20), ones(20), 2.0) == full(20, e), 20 * e, full(20, 3 * e)
func.func @shared(%x: !V) -> (!V, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f64
  %r:2 = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %x, %sum = %zero) -> (!V, f64) {
    %a = tensor.extract %t[%i] : !V
    %b = func.call @potential(%a) : (f64) -> f64
    %u = tensor.insert %b into %t[%i] : !V
    %next = arith.addf %sum, %b : f64
    scf.yield %u, %next : !V, f64
  }
  return %r#0, %r#1 : !V, f64
}
