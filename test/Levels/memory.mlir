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
    %field = "host.field"(%sum) : (!host.cell) -> !host.cell
    %old = "host.get"(%field) : (!host.cell) -> f64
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

func.func @closure(%x: f64, %cell: memref<f64>) -> f64 {
  %read = "host.lambda"() ({
    %held = memref.load %cell[] : memref<f64>
    "host.end"(%held) : (f64) -> ()
  }) : () -> !host.function
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{'memref.store' op}}
  // expected-note @below {{not memory}}
  memref.store %w, %cell[] : memref<f64>
  %y = "host.invoke"(%read) : (!host.function) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

func.func @main(%x: f64) -> f64 {
  return %x : f64
}

// -----

memref.global "private" @cell : memref<f64>

func.func private @set(%x: f64) {
  %cell = memref.get_global @cell : memref<f64>
  memref.store %x, %cell[] : memref<f64>
  return
}

func.func @unknown_call(%x: f64) -> f64 {
  // expected-error @below {{'host.call' op}}
  // expected-note @below {{give it a rule}}
  "host.call"(%x) {callee = @set} : (f64) -> ()
  %cell = memref.get_global @cell : memref<f64>
  %y = memref.load %cell[] : memref<f64>
  return %y : f64
}

// -----

memref.global "private" @cell : memref<f64>

func.func private @set(%x: f64) {
  %cell = memref.get_global @cell : memref<f64>
  memref.store %x, %cell[] : memref<f64>
  return
}

func.func private @apply((f64) -> (), f64)

func.func @callback(%x: f64) -> f64 {
  %set = func.constant @set : (f64) -> ()
  // expected-warning @below {{'func.call' may store}}
  call @apply(%set, %x) : ((f64) -> (), f64) -> ()
  %cell = memref.get_global @cell : memref<f64>
  // expected-note @below {{the result of this 'memref.load'}}
  %y = memref.load %cell[] : memref<f64>
  return %y : f64
}

// -----

llvm.mlir.global internal @cell(0.0 : f64) : f64
llvm.mlir.global internal @pointer() : !llvm.ptr {
  %cell = llvm.mlir.addressof @cell : !llvm.ptr
  llvm.return %cell : !llvm.ptr
}

func.func @address_in_a_global_then_copied_as_an_integer(%x: f64, %slot: !llvm.ptr) -> f64 {
  %pointer = llvm.mlir.addressof @pointer : !llvm.ptr
  %bits = llvm.load %pointer : !llvm.ptr -> i64
  llvm.store %bits, %slot : i64, !llvm.ptr
  %alias = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  // expected-error @below {{'llvm.store' op}}
  // expected-note @below {{not memory}}
  llvm.store %x, %alias : f64, !llvm.ptr
  %cell = llvm.mlir.addressof @cell : !llvm.ptr
  %y = llvm.load %cell : !llvm.ptr -> f64
  return %y : f64
}

// -----

func.func private @slope(%x: f64, %a: memref<f64>, %b: memref<f64>) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{'memref.store' op}}
  // expected-note @below {{not memory}}
  memref.store %w, %a[] : memref<f64>
  %y = memref.load %b[] : memref<f64>
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

func.func @one_buffer_twice(%x: f64, %cell: memref<f64>) -> f64 {
  %y = call @slope(%x, %cell, %cell) : (f64, memref<f64>, memref<f64>) -> f64
  return %y : f64
}

// -----

// A level does not lift the arguments of its function.
func.func @copied_between_buffers(%x: f64, %a: memref<f64>, %b: memref<f64>) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{'memref.store' op}}
  // expected-note @below {{not memory}}
  memref.store %w, %a[] : memref<f64>
  memref.copy %a, %b : memref<f64> to memref<f64>
  %y = memref.load %b[] : memref<f64>
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

func.func @main(%x: f64) -> f64 {
  return %x : f64
}

// -----

llvm.func @bits(%x: f64) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %cell = llvm.alloca %one x f64 : (i64) -> !llvm.ptr
  // expected-note @below {{stored in the buffer here}}
  llvm.store %x, %cell : f64, !llvm.ptr
  // expected-error @below {{'llvm.load' op uses a buffer in a way that cannot be followed}}
  %bits = llvm.load %cell : !llvm.ptr -> i64
  llvm.return %bits : i64
}

func.func @bits_from_a_callee(%x: f64) -> f64 {
  %bits = llvm.call @bits(%x) : (f64) -> i64
  %y = arith.bitcast %bits : i64 to f64
  return %y : f64
}

// -----

// A callee that only reads two buffers does not link them, nor do functions without effects.
func.func private @compare(%a: memref<f64>, %b: memref<f64>) {
  %u = memref.load %a[] : memref<f64>
  %v = memref.load %b[] : memref<f64>
  %differ = arith.cmpf one, %u, %v : f64
  cf.assert %differ, "equal"
  return
}

#none = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>
llvm.func @pure(f64) -> f64 attributes {memory_effects = #none}

func.func @apart(%x: f64, %log: memref<f64>, %scale: memref<f64>) -> f64 {
  memref.store %x, %log[] : memref<f64>
  call @compare(%log, %scale) : (memref<f64>, memref<f64>) -> ()
  %unused = llvm.call @pure(%x) : (f64) -> f64
  %held = memref.load %scale[] : memref<f64>
  %factor = llvm.call @pure(%held) : (f64) -> f64
  %y = arith.mulf %x, %factor : f64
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
