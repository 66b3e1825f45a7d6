// A tape gets its size before the outermost loop, or upstream's bufferization would copy it on each trip.
// RUN: %expect %s

// DEFINE: %{f} =
// DEFINE: %{mode} = grad
// DEFINE: %{lower} = tensor-opt %s --tad-derive="function=%{f} mode=%{mode}" --tad-to-linalg
// DEFINE: %{check} = %{lower} | mlir-opt --canonicalize \
// DEFINE:   --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --cse --canonicalize \
// DEFINE:   | FileCheck %s --check-prefix=%{f}

!V = tensor<?xf64>
!I = tensor<?xindex>
!Big = tensor<300xf64>

// The lengths of the rows are added up first, and nothing else is computed there.
// REDEFINE: %{f} = rows
// RUN: %{check}
// rows-LABEL: func @rows_grad
// rows:       {{^    [^ ].*}} = scf.for
// rows-NOT:     f64
// rows:         cf.assert {{.*}} "a row is missing"
// rows-NOT:     f64
// rows:       {{^    }}}
// rows:       memref.alloc
// rows:       {{^    [^ ].*}} = scf.while
// rows-NOT:     memref.{{alloc|copy}}
// rows:       {{^    }$}}
// EXPECT: grad ([2.0, 3.0, 5.0], [0, 2, 2, 3], 3) == [3, 2, 1]
// EXPECT: grad ([2.0, 3.0, 5.0], [0], 0) == [0, 0, 0]
// EXPECT: grad jvp ([2.0, 3.0, 5.0], [0, 2, 2, 3], 3, [1.0, 0.0, 0.0]) == [3, 2, 1], [0, 1, 0]
// EXPECT: grad vjp ([2.0, 3.0, 5.0], [0, 2, 2, 3], 3, [1.0, 0.0, 0.0]) == [3, 2, 1], [0, 1, 0]
// EXPECT: grad vmap ([[2.0, 3.0, 5.0]] * 2, [[0, 2, 3], [0, 0, 3]], [2, 2]) == [[3, 2, 1], [15, 10, 6]]
func.func @rows(%x: !V, %starts: !I, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %count = tensor.dim %starts, %c0 : !I
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
    %next = arith.addi %i, %c1 : index
    %exists = arith.cmpi ult, %next, %count : index
    cf.assert %exists, "a row is missing"
    %first = tensor.extract %starts[%i] : !I
    %last = tensor.extract %starts[%next] : !I
    %row = scf.for %j = %first to %last step %c1 iter_args(%p = %one) -> f64 {
      %e = tensor.extract %x[%j] : !V
      %q = arith.mulf %p, %e : f64
      scf.yield %q : f64
    }
    %more = arith.addf %sum, %row : f64
    scf.yield %more : f64
  }
  return %r : f64
}

// The position of each row is stored as an integer.
// RUN: %{lower} | FileCheck %s --check-prefix=positions
// positions-LABEL: func @rows_grad
// positions-NOT:   tensor.empty{{.*}}xindex>
// positions:       tensor.empty({{.*}}) : tensor<?xi64>
// positions-NOT:   tensor.empty{{.*}}xindex>

// A tape that is returned is zeroed.
// REDEFINE: %{mode} = split
// RUN: %{lower} | FileCheck %s --check-prefix=split
// split-LABEL: func @rows_forward
// split:       %[[SIZE:.*]]:2 = scf.for
// split:       %[[ROOM:.*]] = tensor.empty(%[[SIZE]]#1) : tensor<?xf64>
// split:       %[[ZEROS:.*]] = linalg.fill {{.*}} outs(%[[ROOM]] :
// split:       scf.while {{.*}} = %[[ZEROS]]
// REDEFINE: %{mode} = grad

// Where the trips depend on floats, the nest runs again if its tape was too short.
// REDEFINE: %{f} = until
// RUN: %{check}
// until-LABEL: func @until_grad
// until:       {{^    [^ ].*}} = scf.while
// until:         memref.alloc
// until:         {{^      [^ ].*}} = scf.while
// until-NOT:       memref.{{alloc|copy}}
// until:         {{^      }$}}
// RUN: tensor-opt %s --tad-derive=function=until --tad-to-loops=opt-level=0 | FileCheck %s --check-prefix=until
// EXPECT: grad (3.0, 2) == 6 * 3**5
// EXPECT: grad (3.0, 0) == 0
// EXPECT: grad grad (3.0, 2) == 30 * 3**4
// EXPECT: grad jvp (3.0, 2, 1.0) == 6 * 3**5, 30 * 3**4
// EXPECT: grad vmap ([3.0, 60.0, 1.1], [2, 1, 1]) == [6 * 3**5, 1, 25 * 1.1**24]
func.func @until(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %ten = arith.constant 10.0 : f64
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %one) -> f64 {
    %limit = arith.mulf %a, %ten : f64
    %end = scf.while (%v = %a) : (f64) -> f64 {
      %small = arith.cmpf olt, %v, %limit : f64
      scf.condition(%small) %v : f64
    } do {
    ^bb0(%v: f64):
      %next = arith.mulf %v, %x : f64
      scf.yield %next : f64
    }
    scf.yield %end : f64
  }
  return %r : f64
}

// The same holds for runs of elements, as tensors of varying size are stored.
// EXPECT: vjp ([2.0, 3.0, 4.0], [1.0, 1.0, 1.0]) == [16, 9, 4], [32, 6, 1]
func.func @prefixes(%x: !V) -> !V {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10.0 : f64
  %r:2 = scf.while (%t = %x, %length = %c1) : (!V, index) -> (!V, index) {
    %first = tensor.extract %t[%c0] : !V
    %small = arith.cmpf olt, %first, %ten : f64
    scf.condition(%small) %t, %length : !V, index
  } do {
  ^bb0(%t: !V, %length: index):
    %old = tensor.extract_slice %t[0] [%length] [1] : !V to !V
    %new = arith.mulf %old, %old : !V
    %next = tensor.insert_slice %new into %t[0] [%length] [1] : !V into !V
    %longer = arith.addi %length, %c1 : index
    scf.yield %next, %longer : !V, index
  }
  return %r#0 : !V
}

memref.global "private" @trips : memref<i64> = dense<0>

// A nest with effects runs once. It has room for a branch that is taken on every trip.
// REDEFINE: %{f} = logged
// RUN: %{check}
// logged-LABEL: func @logged_grad
// logged:       {{^    [^ ].*}} = scf.for
// logged-NOT:     {{f64|scf.if}}
// logged:       {{^    }}}
// logged:       memref.alloc({{.*}} : memref<?x300xf64>
// logged:       {{^    [^ ].*}} = scf.while
// logged-NOT:     memref.{{(alloc|copy).*}}?x300
// logged:         memref.store {{.*}} : memref<i64>
// logged-NOT:     memref.{{(alloc|copy).*}}?x300
// logged:       {{^    }$}}
// EXPECT: grad (full(300, 2.0), 5) == eye(300)[0] * 4 * 2**3 * 5
// EXPECT: grad (full(300, 1.0), 5) == eye(300)[0] * 32 * 5
func.func @logged(%x: !Big, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ten = arith.constant 10.0 : f64
  %once = arith.constant 1 : i64
  %counter = memref.get_global @trips : memref<i64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !Big {
    %first = tensor.extract %t[%c0] : !Big
    %small = arith.cmpf olt, %first, %ten : f64
    %next = scf.if %small -> !Big {
      %squares = arith.mulf %t, %t : !Big
      scf.yield %squares : !Big
    } else {
      scf.yield %t : !Big
    }
    %before = memref.load %counter[] : memref<i64>
    %after = arith.addi %before, %once : i64
    memref.store %after, %counter[] : memref<i64>
    scf.yield %next : !Big
  }
  %first = tensor.extract %r[%c0] : !Big
  %trips = memref.load %counter[] : memref<i64>
  %factor = arith.sitofp %trips : i64 to f64
  %scaled = arith.mulf %first, %factor : f64
  return %scaled : f64
}

// What was on a tape stays there.
// EXPECT: ([7.0], 3) == [7, 1, 1]
func.func @extended(%old: !V, %n: index) -> !V {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%t = %old) -> !V {
    %next = tad.record %one into %t[%i] grow : f64 into !V
    scf.yield %next : !V
  }
  %written = tensor.extract_slice %r[0] [%n] [1] : !V to !V
  return %written : !V
}

// A loop that asks for the size of its tape sees it grow.
// EXPECT: ([7.0], 2) == 1
func.func @watched(%old: !V, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%t = %old, %seen = %c0) -> (!V, index) {
    %size = tensor.dim %t, %c0 : !V
    %next = tad.record %one into %t[%i] grow : f64 into !V
    scf.yield %next, %size : !V, index
  }
  return %r#1 : index
}
