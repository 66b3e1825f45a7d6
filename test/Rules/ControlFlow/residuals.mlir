// What reverse mode stores, and what it recomputes.

// One element a trip is stored, and never the tensor, however deep the read stands.
// RUN: tensor-opt %s --tad-derive=function=recurrence | FileCheck %s --check-prefix=recurrence
// recurrence-LABEL: func @recurrence_grad
// recurrence-NOT:   tensor<?x?xf64>
// recurrence:       tad.record {{.*}} : f64 into tensor<?xf64>
// recurrence-NOT:   tensor<?x?xf64>
// recurrence-NOT:   arith.addf {{.*}} : tensor<?xf64>
// The two uses of %x are added up once, after the loop.
// recurrence:       %[[SUMS:.*]]:2 = scf.for
// recurrence-NOT:   tensor<?x?xf64>
// recurrence-NOT:   arith.addf {{.*}} : tensor<?xf64>
// recurrence:       arith.addf %[[SUMS]]#1, %[[SUMS]]#0
// recurrence-NEXT:  return
func.func @recurrence(%x: tensor<?xf64>, %enabled: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%y = %x) -> tensor<?xf64> {
    %next = scf.if %enabled -> tensor<?xf64> {
      %previous = arith.subi %i, %c1 : index
      %a = tensor.extract %y[%previous] : tensor<?xf64>
      %b = tensor.extract %x[%i] : tensor<?xf64>
      %product = arith.mulf %a, %b : f64
      %written = tensor.insert %product into %y[%i] : tensor<?xf64>
      scf.yield %written : tensor<?xf64>
    } else {
      scf.yield %y : tensor<?xf64>
    }
    scf.yield %next : tensor<?xf64>
  }
  %last = arith.subi %n, %c1 : index
  %result = tensor.extract %end[%last] : tensor<?xf64>
  return %result : f64
}

// A factor that is the same on every trip needs no tape.
// RUN: tensor-opt %s --tad-derive="function=invariant wrt=0" | FileCheck %s --check-prefix=invariant
// invariant-LABEL: func @invariant_grad
// invariant-NOT:   tad.tape
// invariant:       math.exp
// invariant:       scf.for
// invariant-NOT:   scf.for
func.func @invariant(%x: f64, %k: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> f64 {
    %factor = math.exp %k : f64
    %next = arith.mulf %v, %factor : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// Three residuals follow from one stored value.
// RUN: tensor-opt %s --tad-derive=function=shared | FileCheck %s --check-prefix=shared
// shared-LABEL: func @shared_grad
// shared:       tad.record
// shared-NOT:   tad.record
func.func @shared(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> f64 {
    %sine = math.sin %v : f64
    %next = arith.mulf %sine, %v : f64
    scf.yield %next : f64
  }
  return %end : f64
}

// 10,000 trips keep two tapes of 100.
// RUN: tensor-opt %s --tad-derive=function=long | FileCheck %s --check-prefix=long
// long-LABEL: func @long_grad
// long:       tad.tape() : tensor<100xf64>
// long:       tad.checkpoint
// long:       arith.minsi {{.*}}, %c100
// long:       tad.checkpoint
// long:       tad.tape
func.func @long(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 10000 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> f64 {
    %next = math.sin %v : f64
    scf.yield %next : f64
  } {tad.checkpoint}
  return %end : f64
}

// The exponential is computed again, and lowering does not merge the two.
// RUN: tensor-opt %s --tad-derive="function=region mode=value_and_grad" --tad-to-linalg --canonicalize --cse | FileCheck %s --check-prefix=region
// region-LABEL: func @region_value_and_grad
// region:       scf.execute_region -> f64
// region:       math.exp
// region:       scf.execute_region -> f64
// region:       math.exp
func.func @region(%x: f64) -> f64 {
  %y = tad.checkpoint -> f64 {
    %power = math.exp %x : f64
    %sine = math.sin %power : f64
    tad.yield %sine : f64
  }
  return %y : f64
}

// A read in the body of a structured op also stores only what it reads.
// RUN: tensor-opt %s --tad-derive="function=gathered mode=vjp" | FileCheck %s --check-prefix=gathered
// RUN: tensor-run %s --function=gathered --check-gradients --input=[0.3,0.5,0.7,0.9]
// gathered-LABEL: func @gathered_vjp
// gathered-NOT:   tensor<?x?xf64>
// gathered:       return
func.func @gathered(%x: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%t = %x) -> tensor<?xf64> {
    %before = arith.subi %i, %c1 : index
    %empty = tensor.empty() : tensor<1xf64>
    %next = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]}
        outs(%empty : tensor<1xf64>) {
    ^bb0(%unused: f64):
      %element = tensor.extract %t[%before] : tensor<?xf64>
      %cosine = math.cos %element : f64
      linalg.yield %cosine : f64
    } -> tensor<1xf64>
    %u = tensor.insert_slice %next into %t[%i] [1] [1] : tensor<1xf64> into tensor<?xf64>
    scf.yield %u : tensor<?xf64>
  }
  return %y : tensor<?xf64>
}
