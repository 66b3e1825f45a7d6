// Large arrays that a loop or a recursion makes, and uses in part, lie side by side in one tensor that grows.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-derive='function=varying mode=jvp' | FileCheck %s --check-prefix=varying
// RUN: tensor-opt %s --tad-derive='function=fan_out' | FileCheck %s --check-prefix=fan_out
// RUN: tensor-opt %s --tad-derive='function=copies' | FileCheck %s --check-prefix=copies
// RUN: not tensor-run %s --function=overrun --derive=mode=grad --input=1.0 --input=2 2>&1 | FileCheck %s --check-prefix=overrun

// The size differs between the trips of both loops. The sum is 2 n x^2.
// varying-LABEL: func @varying_jvp
// varying:       tad.tape
// varying:       scf.for
// varying-NOT:   {{linalg.fill|tad.tape|tensor.empty}}
// EXPECT: value_and_grad (3.0, 4) == 72, 48
// EXPECT: jvp (3.0, 4, 1.0) == 72, 48
// EXPECT: grad grad (3.0, 4) == 16
// EXPECT: grad vmap:wrt=0 ([1.0, 2.0], 4) == [16, 32]
func.func @varying(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %zero) -> f64 {
    %inner = scf.for %j = %c0 to %c2 step %c1 iter_args(%sum = %outer) -> f64 {
      %last = arith.addi %i, %j : index
      %size = arith.addi %last, %c1 : index
      %t = memref.alloc(%size) : memref<?xf64>
      memref.store %x, %t[%last] : memref<?xf64>
      memref.store %x, %t[%j] : memref<?xf64>
      %a = memref.load %t[%last] : memref<?xf64>
      %b = memref.load %t[%j] : memref<?xf64>
      memref.dealloc %t : memref<?xf64>
      %next = math.fma %a, %b, %sum : f64
      scf.yield %next : f64
    }
    scf.yield %inner : f64
  }
  return %r : f64
}

// Each child writes to an element of its parent's array. A node is x times the sum of its n children, and a leaf is x.
func.func private @node(%x: f64, %n: index, %depth: index, %out: memref<?xf64>, %at: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %isLeaf = arith.cmpi eq, %depth, %c0 : index
  %value = scf.if %isLeaf -> f64 {
    scf.yield %x : f64
  } else {
    %below = arith.subi %depth, %c1 : index
    %children = memref.alloc(%n) : memref<?xf64>
    scf.for %i = %c0 to %n step %c1 {
      func.call @node(%x, %n, %below, %children, %i) : (f64, index, index, memref<?xf64>, index) -> ()
    }
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
      %child = memref.load %children[%i] : memref<?xf64>
      %next = math.fma %child, %x, %s : f64
      scf.yield %next : f64
    }
    memref.dealloc %children : memref<?xf64>
    scf.yield %sum : f64
  }
  memref.store %value, %out[%at] : memref<?xf64>
  return
}

// That is n^d x^(d + 1). A stack has only where each array lies, and its size.
// fan_out-LABEL: func @fan_out_grad
// fan_out:       tad.tape({{.*}}) : tensor<?x2xindex>
// EXPECT: value_and_grad (2.0, 3, 2) == 72, 108
// EXPECT: value_and_grad (2.0, 0, 2) == 0, 0
// EXPECT: grad (2.0, 3, 0) == 1
// EXPECT: grad jvp (2.0, 3, 2, 1.0) == 108, 108
func.func @fan_out(%x: f64, %n: index, %depth: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.addi %n, %c1 : index
  %out = memref.alloc(%size) : memref<?xf64>
  call @node(%x, %n, %depth, %out, %n) : (f64, index, index, memref<?xf64>, index) -> ()
  %r = memref.load %out[%n] : memref<?xf64>
  memref.dealloc %out : memref<?xf64>
  return %r : f64
}

// A write past an array's end is an error, though the arena has room there.
// overrun: error: an index is out of bounds
func.func @overrun(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %size = arith.subi %n, %i : index
    %empty = tensor.empty(%size) : tensor<?xf64>
    %first = tensor.insert %a into %empty[%c0] : tensor<?xf64>
    %t = tensor.insert %x into %first[%i] : tensor<?xf64>
    %e = tensor.extract %t[%c0] : tensor<?xf64>
    %next = arith.mulf %e, %a : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// A tape is read as it was before it grew.
// EXPECT: value_and_grad (3.0, 5.0, 1, 9) == 18, 6, 3
func.func @read_before_growth(%x: f64, %y: f64, %size: index, %end: index) -> f64 {
  %c0 = arith.constant 0 : index
  %empty = tad.tape(%size) : tensor<?xf64>
  %tape = tad.record %x into %empty[%c0] : f64 into tensor<?xf64>
  %grown = tad.record %y into %tape[%end] grow : f64 into tensor<?xf64>
  %first = tensor.extract %grown[%c0] : tensor<?xf64>
  %last = tensor.extract %grown[%end] : tensor<?xf64>
  %again = tensor.extract %tape[%c0] : tensor<?xf64>
  %z = math.fma %again, %last, %first : f64
  return %z : f64
}

// Each call starts its own array from a slice of its caller's. That is read after the arena has grown, so nothing
// needs the arena as it was.
// copies-LABEL: func @copies_grad
// copies:       scf.while
// copies:       %[[grown:.*]] = tad.record {{.*}} grow : f64 into
// copies-NEXT:  %[[zeroed:.*]] = tensor.insert_slice {{.*}} into %[[grown]]
// copies:       tensor.extract_slice %[[zeroed]]
func.func private @copy_down(%given: tensor<?xf64>, %depth: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f64
  %deeper = arith.cmpi sgt, %depth, %c0 : index
  %result = scf.if %deeper -> tensor<?xf64> {
    %size = arith.addi %depth, %c2 : index
    %empty = tensor.empty(%size) : tensor<?xf64>
    %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<?xf64>) -> tensor<?xf64>
    %two = tensor.extract_slice %given[0] [%c2] [1] : tensor<?xf64> to tensor<?xf64>
    %own = tensor.insert_slice %two into %zeros[0] [%c2] [1] : tensor<?xf64> into tensor<?xf64>
    %less = arith.subi %depth, %c1 : index
    %back = func.call @copy_down(%own, %less) : (tensor<?xf64>, index) -> tensor<?xf64>
    %a = tensor.extract %back[%c0] : tensor<?xf64>
    %b = tensor.extract %given[%c1] : tensor<?xf64>
    %product = arith.mulf %a, %b : f64
    %updated = tensor.insert %product into %given[%c0] : tensor<?xf64>
    scf.yield %updated : tensor<?xf64>
  } else {
    scf.yield %given : tensor<?xf64>
  }
  return %result : tensor<?xf64>
}

// x[0] x[1]^n
// EXPECT: value_and_grad ([2.0, 3.0], 3) == 54, [27, 54]
// EXPECT: grad vjp ([2.0, 3.0], 3, [0.0, 1.0]) == [27, 54], [27, 36]
func.func @copies(%x: tensor<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %all = call @copy_down(%x, %n) : (tensor<?xf64>, index) -> tensor<?xf64>
  %y = tensor.extract %all[%c0] : tensor<?xf64>
  return %y : f64
}
