// A gradient costs what its loops do: no tape is padded, and no trip pays for a whole tensor that it does not use.
// RUN: %expect %s

!V = tensor<?xf64>

// RUN: tensor-opt %s --tad-derive=function=ragged | FileCheck %s --check-prefix=ragged
// ragged-LABEL: func @ragged_grad
// ragged-NOT:   tensor<?x?x
// ragged:       scf.for
// ragged:         tad.record {{.*}} grow
// ragged:         scf.for
// ragged-NOT:       grow
// ragged:           tad.record {{.*}}] {tad.append} : f64 into tensor<?xf64>
// ragged-NOT:   tensor<?x?x
// RUN: tensor-opt %s --tad-derive=function=ragged --tad-derive="function=ragged_grad mode=vmap" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=batched
// batched-NOT: as a loop
// batched:     _vmap
// Upstream's bufferization would copy the tape on each trip of an `scf.while`.
// RUN: tensor-opt %s --tad-derive=function=ragged --tad-lower-to-linalg=for-kernels | FileCheck %s --check-prefix=counted
// counted-LABEL: func @ragged_grad
// counted-NOT:   scf.while
// EXPECT: grad (1.5, 3) == 8 * 1.5**7
// EXPECT: grad vmap ([1.5, 1.1, 2.0], [3, 4, 0]) == [8 * 1.5**7, 64 * 1.1**63, 1]
// EXPECT: grad grad vmap ([1.5, 1.1], [3, 2]) == [56 * 1.5**6, 2]
func.func @ragged(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %inner = scf.for %j = %c0 to %i step %c1 iter_args(%b = %a) -> f64 {
      %square = arith.mulf %b, %b : f64
      scf.yield %square : f64
    }
    scf.yield %inner : f64
  }
  return %r : f64
}

// The rows that a ragged nest looks up are added to the table's gradient, and not padded on a tape.
// RUN: tensor-opt %s --tad-derive=function=lookups | FileCheck %s --check-prefix=lookups
// lookups-LABEL: func @lookups_grad
// lookups-NOT:   tensor<?x?x
func.func @lookups(%x: !V, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %table = math.exp %x : !V
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %zero) -> f64 {
    %inner = scf.for %j = %c0 to %i step %c1 iter_args(%b = %a) -> f64 {
      %ids = tensor.from_elements %j : tensor<1xindex>
      %row = tad.embedding %table[%ids] : !V, tensor<1xindex> -> tensor<1xf64>
      %e = tensor.extract %row[%c0] : tensor<1xf64>
      %next = math.fma %e, %b, %e : f64
      scf.yield %next : f64
    }
    scf.yield %inner : f64
  }
  return %r : f64
}

// A rectangular nest has a tape of the exact size, and stores no position.
// RUN: tensor-opt %s --tad-derive=function=box | FileCheck %s --check-prefix=box
// box-LABEL: func @box_grad
// box:       tad.tape() : tensor<70xf64>
// box-NOT:   {{tad.tape|grow}}
func.func @box(%x: f64) -> f64 {
  %r = affine.for %i = 1 to 15 step 2 iter_args(%a = %x) -> f64 {
    %inner = affine.for %j = 0 to 10 iter_args(%b = %a) -> f64 {
      %sine = math.sin %b : f64
      affine.yield %sine : f64
    }
    affine.yield %inner : f64
  }
  return %r : f64
}

// Only the branch that needs the whole tensor stores it.
// RUN: tensor-opt %s --tad-derive="function=rare mode=vjp" | FileCheck %s --check-prefix=rare
// rare-LABEL: func @rare_vjp
// rare:       scf.if
// rare-NOT:     else
// rare:         tad.record {{.*}} grow {tad.append} : tensor<?xf64> into tensor<?x?xf64>
// rare:       else
// rare-NOT:   tad.record {{.*}} into tensor<?x?xf64>
// RUN: tensor-opt %s --tad-derive="function=rare mode=vjp" --tad-derive="function=rare_vjp mode=vmap" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=batched
// EXPECT: vjp ([2.0, 3.0], 1, [1.0, 1.0]) == [4, 9], [4, 6]
func.func @rare(%x: !V, %when: index) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !V
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !V {
    %now = arith.cmpi eq, %i, %when : index
    %next = scf.if %now -> !V {
      %squares = arith.mulf %t, %t : !V
      scf.yield %squares : !V
    } else {
      scf.yield %t : !V
    }
    scf.yield %next : !V
  }
  return %r : !V
}

// The same holds for an inner loop that seldom makes a trip.
// RUN: tensor-opt %s --tad-derive="function=seldom mode=vjp" | FileCheck %s --check-prefix=seldom
// seldom-LABEL: func @seldom_vjp
// seldom:       scf.for
// seldom-NOT:     {{math.cos|into tensor<\?x\?xf64>}}
// seldom:         scf.if
// seldom:         else
// seldom-NOT:   tad.record {{.*}} into tensor<?x?xf64>
func.func @seldom(%x: !V, %n: index) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> !V {
    %inner = scf.for %j = %i to %c1 step %c1 iter_args(%t = %a) -> !V {
      %sines = math.sin %a : !V
      %next = arith.mulf %sines, %t : !V
      scf.yield %next : !V
    }
    scf.yield %inner : !V
  }
  return %r : !V
}

// Each way to an element updates one element of a cotangent. The loop neither zeroes nor adds a tensor.
// RUN: tensor-opt %s --tad-derive="function=views mode=vjp" | FileCheck %s --check-prefix=views
// views-LABEL: func @views_vjp
// views:       scf.for
// views-NOT:     tensor<?x?xf64>
// views:       scf.for
// views-NOT:     {{linalg.fill|arith.addf .* : tensor<\?}}
// views:       {{^    }}}
// RUN: not tensor-run %s --function=views --derive=mode=vjp --input=[1,2,3,4] --input=1 --input=4xf64=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=outside
// outside: an index is out of range in dimension 0 of tensor<?xf64>
func.func @views(%x: !V, %length: index) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : !V
  %half = arith.divui %n, %c2 : index
  %r = scf.for %i = %c0 to %half step %c1 iter_args(%t = %x) -> !V {
    %pairs = tensor.expand_shape %t [[0, 1]] output_shape [%half, 2] : !V into tensor<?x2xf64>
    %a = tensor.extract %pairs[%i, %c1] : tensor<?x2xf64>
    %pair = tensor.extract_slice %pairs[%i, 0] [1, 2] [1, 1] : tensor<?x2xf64> to tensor<2xf64>
    %sines = math.sin %pair : tensor<2xf64>
    %b = tensor.extract %sines[%c0] : tensor<2xf64>
    %tail = tensor.extract_slice %t[1] [%length] [1] : !V to !V
    %c = tensor.extract %tail[%i] : !V
    %first = arith.cmpi eq, %i, %c0 : index
    %either = scf.if %first -> !V {
      scf.yield %x : !V
    } else {
      scf.yield %t : !V
    }
    %d = tensor.extract %either[%i] : !V
    %same = math.exp %x : !V
    %e = tensor.extract %same[%i] : !V
    %ab = math.fma %a, %b, %c : f64
    %sum = math.fma %ab, %d, %e : f64
    %written = tensor.insert %sum into %tail[%i] : !V
    %next = tensor.insert_slice %written into %t[1] [%length] [1] : !V into !V
    scf.yield %next : !V
  }
  return %r : !V
}

// Neither a read under a condition in an inner loop, nor two slices that may be short, store the carried tensor.
// RUN: tensor-opt %s --tad-derive="function=guarded mode=vjp" | FileCheck %s --check-prefix=guarded
// guarded-LABEL: func @guarded_vjp
// guarded:       scf.for {{.*}} iter_args(%[[CARRIED:[a-z0-9]+]] = %arg0
// guarded-NOT:   tad.record %[[CARRIED]] into
func.func @guarded(%x: !V, %k: index) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f64
  %n = tensor.dim %x, %c0 : !V
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !V {
    %inner = scf.for %j = %c0 to %c2 step %c1 iter_args(%v = %one) -> f64 {
      %inside = arith.cmpi ult, %j, %n : index
      %e = scf.if %inside -> f64 {
        %read = tensor.extract %t[%j] : !V
        scf.yield %read : f64
      } else {
        scf.yield %one : f64
      }
      %p = math.fma %e, %v, %v : f64
      scf.yield %p : f64
    }
    %left = tensor.extract_slice %t[0] [%k] [1] : !V to !V
    %right = tensor.extract_slice %t[1] [%k] [1] : !V to !V
    %products = arith.mulf %left, %right : !V
    %first = tensor.extract %products[%c0] : !V
    %sum = arith.addf %inner, %first : f64
    %next = tensor.insert %sum into %t[%i] : !V
    scf.yield %next : !V
  }
  return %r : !V
}

// Blocks of unknown size are stored, and not the matrix. Neither its transposition nor a loop that passes it on
// gets a cotangent of its own.
// RUN: tensor-opt %s --tad-derive="function=blocks mode=vjp" | FileCheck %s --check-prefix=blocks
// blocks-LABEL: func @blocks_vjp
// blocks-NOT:   {{x90x90x|linalg.transpose|linalg.fill .*90x90|arith.addf .* : tensor<90x90}}
!M = tensor<90x90xf64>
func.func @blocks(%x: !M, %k: index, %n: index) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !M {
    %block = tensor.extract_slice %t[0, 0] [%k, %k] [1, 1] : !M to tensor<?x?xf64>
    %squares = arith.mulf %block, %block : tensor<?x?xf64>
    %a = tensor.extract %squares[%c0, %c0] : tensor<?x?xf64>
    %empty = tensor.empty() : !M
    %turned = linalg.transpose ins(%t : !M) outs(%empty : !M) permutation = [1, 0]
    %b = tensor.extract %turned[%i, %c1] : !M
    %end:2 = scf.while (%v = %a, %same = %t) : (f64, !M) -> (f64, !M) {
      %small = arith.cmpf olt, %v, %one : f64
      scf.condition(%small) %v, %same : f64, !M
    } do {
    ^bb0(%v: f64, %same: !M):
      %e = tensor.extract %same[%i, %i] : !M
      %sum = arith.addf %v, %e : f64
      scf.yield %sum, %same : f64, !M
    }
    %product = arith.mulf %end#0, %b : f64
    %next = tensor.insert %product into %t[%i, %c0] : !M
    scf.yield %next : !M
  }
  return %r : !M
}

// Substitution reads only elements that are final, so it stores nothing. (A tape of size 0 stands for
// the result of the form that does not run, raised or scalar.)
// RUN: tensor-opt %s --tad-derive="function=solve mode=vjp" | FileCheck %s --check-prefix=solve
// solve-LABEL: func @solve_vjp
// solve-NOT:   {{tad.record|tad.tape\(%[^c]}}
// EXPECT: vjp ([1.0, 2.0, 3.0], [0.0, 0.0, 1.0]) == [1, 3, 13], [14, 6, 1]
func.func @solve(%x: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !V
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> !V {
    %inner = scf.for %k = %c0 to %i step %c1 iter_args(%t = %a) -> !V {
      %known = tensor.extract %t[%k] : !V
      %old = tensor.extract %t[%i] : !V
      %new = math.fma %known, %known, %old : f64
      %next = tensor.insert %new into %t[%i] : !V
      scf.yield %next : !V
    }
    scf.yield %inner : !V
  }
  return %r : !V
}

// The transpose of an update in place clears nothing, and a size that follows from the counter is not stored.
// RUN: tensor-opt %s --tad-derive="function=prefixes mode=vjp" | FileCheck %s --check-prefix=prefixes
// prefixes-LABEL: func @prefixes_vjp
// prefixes:       tad.record {{.*}} : index into
// prefixes-NOT:   {{: index into|linalg.fill}}
// EXPECT: vjp ([2.0, 3.0], [1.0, 1.0]) == [16, 9], [32, 6]
func.func @prefixes(%x: !V) -> !V {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !V
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !V {
    %length = arith.addi %i, %c1 : index
    %old = tensor.extract_slice %t[0] [%length] [1] : !V to !V
    %new = arith.mulf %old, %old : !V
    %next = tensor.insert_slice %new into %t[0] [%length] [1] : !V into !V
    scf.yield %next : !V
  }
  return %r : !V
}

// RUN: tensor-opt %s --tad-derive=function=until | FileCheck %s --check-prefix=until
// until-LABEL: func @until_grad
// until:       scf.while
// until:         tad.checkpoint
// until:           scf.while
// until-NOT:         tad.record
// until:           tad.yield
// until:       scf.for
// until:         tad.checkpoint
// until:           tad.record
// EXPECT: grad (1.1) == 42 * 1.1**41
// EXPECT: grad vmap ([3.0, 60.0, 1.1]) == [108, 1, 42 * 1.1**41]
// EXPECT: vmap vjp ([3.0, 60.0], [1.0, 1.0]) == [81, 60], [108, 1]
func.func @until(%x: f64) -> f64 {
  %limit = arith.constant 50.0 : f64
  %end = scf.while (%v = %x) : (f64) -> f64 {
    %small = arith.cmpf olt, %v, %limit : f64
    scf.condition(%small) %v : f64
  } do {
  ^bb0(%v: f64):
    %next = arith.mulf %v, %x : f64
    scf.yield %next : f64
  } attributes {tad.checkpoint}
  return %end : f64
}

// RUN: tensor-opt %s --tad-derive=function=affine | FileCheck %s --check-prefix=affine
// affine-LABEL: func @affine_grad
// affine:       tad.tape() : tensor<100xf64>
// affine:       tad.checkpoint
// EXPECT: grad (1.0) == 10001
func.func @affine(%x: f64) -> f64 {
  %end = affine.for %i = 0 to 10000 iter_args(%v = %x) -> f64 {
    %next = arith.mulf %v, %x : f64
    affine.yield %next : f64
  } {tad.checkpoint}
  return %end : f64
}
