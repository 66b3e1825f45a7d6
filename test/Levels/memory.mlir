// A derivative that passes through memory, of any dialect, is never lost in silence.
// RUN: tensor-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --tad-derive=mode=grad
// RUN: tensor-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --tad-derive=mode=jvp
// RUN: tensor-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --tad-derive=mode=hessian

func.func @unregistered(%x: f64) -> f64 {
  %cell = "host.new"() : () -> !host.cell
  // expected-error @below {{'host.put' op has no derivative rule, and a derivative passes through it, by way of memory that 'host.get' reads}}
  // expected-note @below {{not memory}}
  "host.put"(%cell, %x) : (!host.cell, f64) -> ()
  %y = "host.get"(%cell) : (!host.cell) -> f64
  return %y : f64
}

// -----

func.func @declared_read(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %array = "emitc.variable"() {value = #emitc.opaque<"">} : () -> !emitc.array<2xf32>
  %early = emitc.subscript %array[%c0] : (!emitc.array<2xf32>, index) -> !emitc.lvalue<f32>
  // expected-error @below {{'emitc.assign' op}}
  // expected-note @below {{not memory}}
  emitc.assign %x : f32 to %early : !emitc.lvalue<f32>
  %other = arith.constant 1 : index
  %late = emitc.subscript %array[%other] : (!emitc.array<2xf32>, index) -> !emitc.lvalue<f32>
  %y = emitc.load %late : !emitc.lvalue<f32>
  return %y : f32
}

// -----

// The read stands first, and sees the write of the trip before.
func.func @accumulator(%x: f64, %n: index, %sum: !host.cell) -> f64 {
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%unused = %x) -> f64 {
    %old = "host.get"(%sum) : (!host.cell) -> f64
    %new = arith.addf %old, %x : f64
    // expected-error @below {{'host.put' op}}
    // expected-note @below {{not memory}}
    "host.put"(%sum, %new) : (!host.cell, f64) -> ()
    scf.yield %old : f64
  }
  return %last : f64
}

// -----

func.func @inside_an_unknown_loop(%x: f64, %sum: !host.cell) -> f64 {
  "host.loop"() ({
    // expected-error @below {{'host.put' op}}
    // expected-note @below {{not memory}}
    "host.put"(%sum, %x) : (!host.cell, f64) -> ()
    "host.end"() : () -> ()
  }) : () -> ()
  %y = "host.get"(%sum) : (!host.cell) -> f64
  return %y : f64
}

// -----

func.func @picked_and_copied(%x: f64, %which: i1, %a: !host.cell, %b: !host.cell, %c: !host.cell) -> f64 {
  %picked = scf.if %which -> !host.cell {
    scf.yield %a : !host.cell
  } else {
    scf.yield %b : !host.cell
  }
  // expected-error @below {{'host.put' op}}
  // expected-note @below {{not memory}}
  "host.put"(%picked, %x) : (!host.cell, f64) -> ()
  "host.copy"(%b, %c) : (!host.cell, !host.cell) -> ()
  %y = "host.get"(%c) : (!host.cell) -> f64
  return %y : f64
}

// -----

func.func private @put(%x: f64) {
  %cell = "host.address"() {global = @g} : () -> !host.cell
  // expected-error @below {{'host.put' op}}
  // expected-note @below {{not memory}}
  "host.put"(%cell, %x) : (!host.cell, f64) -> ()
  return
}

func.func @by_name_in_a_callee(%x: f64) -> f64 {
  call @put(%x) : (f64) -> ()
  %y = "host.read"() {global = @g} : () -> f64
  return %y : f64
}

// -----

func.func private @put(!host.cell, f64)
func.func private @get(!host.cell) -> f64

func.func @external_functions(%x: f64, %cell: !host.cell) -> f64 {
  // expected-error @below {{calls @put, which may write a derivative to memory that 'func.call' reads}}
  call @put(%cell, %x) : (!host.cell, f64) -> ()
  %y = call @get(%cell) : (!host.cell) -> f64
  return %y : f64
}

// -----

func.func @pointer_as_integer(%x: f64, %p: !llvm.ptr) -> f64 {
  %address = llvm.ptrtoint %p : !llvm.ptr to i64
  %q = llvm.inttoptr %address : i64 to !llvm.ptr
  // expected-error @below {{'llvm.store' op}}
  // expected-note @below {{not memory}}
  llvm.store %x, %p : f64, !llvm.ptr
  %bits = llvm.load %q : !llvm.ptr -> i64
  %y = arith.bitcast %bits : i64 to f64
  return %y : f64
}

// -----

func.func @no_handle(%x: f64) -> f64 {
  // expected-warning @below {{'host.push' may store a value that has a derivative, and 'host.pop' may read it back}}
  "host.push"(%x) : (f64) -> ()
  // expected-note @below {{the result of this 'host.pop'}}
  %y = "host.pop"() : () -> f64
  return %y : f64
}

// -----

func.func private @keep(memref<f64>)
func.func private @recall() -> f64

func.func @buffer_that_escapes(%x: f64, %cell: memref<f64>) -> f64 {
  call @keep(%cell) : (memref<f64>) -> ()
  // expected-warning @below {{'memref.store' may store}}
  memref.store %x, %cell[] : memref<f64>
  // expected-note @below {{the result of this 'func.call'}}
  %y = call @recall() : () -> f64
  return %y : f64
}

// -----

// None of these is read back.
func.func private @noise() -> f64

func.func @harmless(%x: f64, %cell: !host.cell, %log: memref<f64>, %scale: memref<f64>) -> f64 {
  vector.print %x : f64
  memref.store %x, %log[] : memref<f64>
  %noise = call @noise() : () -> f64
  %before = "host.get"(%cell) : (!host.cell) -> f64
  %constant = tad.detach %x : f64
  "host.put"(%cell, %constant) : (!host.cell, f64) -> ()
  %after = "host.get"(%cell) : (!host.cell) -> f64
  "host.print"(%x) : (f64) -> ()
  "host.put"(%cell, %x) : (!host.cell, f64) -> ()
  %factor = memref.load %scale[] : memref<f64>
  %a = arith.mulf %x, %noise : f64
  %b = arith.mulf %before, %after : f64
  %c = arith.mulf %a, %b : f64
  %y = arith.mulf %c, %factor : f64
  return %y : f64
}
