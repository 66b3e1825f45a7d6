// A view of memory that a recursion returns would be a copy, so it may only be read.
// RUN: tensor-opt %s --tad-lift-aliases --verify-diagnostics

func.func private @same(%a: memref<f64>, %again: i1) -> memref<f64> {
  %false = arith.constant false
  %result = scf.if %again -> memref<f64> {
    %inner = func.call @same(%a, %false) : (memref<f64>, i1) -> memref<f64>
    scf.yield %inner : memref<f64>
  } else {
    scf.yield %a : memref<f64>
  }
  return %result : memref<f64>
}

func.func @only_read(%a: memref<f64>, %other: memref<f64>, %x: f64, %c: i1) {
  memref.store %x, %a[] : memref<f64>
  %b = call @same(%a, %c) : (memref<f64>, i1) -> memref<f64>
  %y = memref.load %b[] : memref<f64>
  memref.store %y, %other[] : memref<f64>
  return
}

func.func @written(%a: memref<f64>, %x: f64, %c: i1) {
  // expected-error @below {{returns a view of a buffer that stays memory and is then written}}
  %b = call @same(%a, %c) : (memref<f64>, i1) -> memref<f64>
  // expected-note @below {{it may be written here}}
  memref.store %x, %b[] : memref<f64>
  return
}
