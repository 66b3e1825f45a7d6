// The memory behind a memref lasts as long as at -O0, and is freed only once.
// RUN: %expect %s

!t = tensor<2xf64>
!m = memref<2xf64>
memref.global "private" @table : !m = dense<[5.0, 6.0]>

// EXPECT: ([1.0, 2]) == 4, -2
func.func @stored(%x: !t) -> (f64, f64) {
  %c1 = arith.constant 1 : index
  %slot = memref.alloca() : memref<!m>
  %square = arith.mulf %x, %x : !t
  %buffer = bufferization.to_buffer %square read_only : !t to !m
  memref.store %buffer, %slot[] : memref<!m>
  %other = arith.negf %x : !t
  %element = func.call @second(%other) : (!t) -> f64
  %loaded = memref.load %slot[] : memref<!m>
  %y = memref.load %loaded[%c1] : !m
  return %y, %element : f64, f64
}

// The tensor outlives the branch in which a callee stores its memref.
// EXPECT: ([1.0, 2], True) == 4, -2
func.func @stored_in_branch(%x: !t, %c: i1) -> (f64, f64) {
  %c1 = arith.constant 1 : index
  %slot = memref.alloca() : memref<!m>
  %square = arith.mulf %x, %x : !t
  scf.if %c {
    %buffer = bufferization.to_buffer %square read_only : !t to !m
    func.call @keep(%buffer, %slot) : (!m, memref<!m>) -> ()
  }
  %other = arith.negf %x : !t
  %element = func.call @second(%other) : (!t) -> f64
  %loaded = memref.load %slot[] : memref<!m>
  %y = memref.load %loaded[%c1] : !m
  return %y, %element : f64, f64
}

// Neither callee returns memory of its own.
// EXPECT: ([1.0, 2]) == 2, 6
func.func @returned(%x: !t) -> (f64, f64) {
  %c1 = arith.constant 1 : index
  %buffer = bufferization.to_buffer %x read_only : !t to !m
  %table = func.call @get_table() : () -> !m
  %same = func.call @identity(%buffer) : (!m) -> !m
  %a = memref.load %same[%c1] : !m
  %b = memref.load %table[%c1] : !m
  return %a, %b : f64, f64
}

// The memref does not see an update of the argument.
// EXPECT: ([1.0, 2], 9.0) == [1, 9], 2
func.func @updated(%x: !t, %value: f64) -> (!t, f64) {
  %c1 = arith.constant 1 : index
  %buffer = bufferization.to_buffer %x read_only : !t to !m
  %y = tensor.insert %value into %x[%c1] : !t
  %old = memref.load %buffer[%c1] : !m
  return %y, %old : !t, f64
}

// The fill runs in a tuned function, whose only operand has no elements yet.
// EXPECT: ([1.0, 2], 7.0) == [7, 1], [1, 7], 2
func.func @filled(%x: !t, %value: f64) -> (!t, !t, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %buffer = bufferization.to_buffer %x read_only : !t to !m
  %local = bufferization.alloc_tensor() : !t
  %full = linalg.fill ins(%value : f64) outs(%local : !t) -> !t
  %first = memref.load %buffer[%c0] : !m
  %a = tensor.insert %first into %full[%c1] : !t
  %b = tensor.insert %first into %full[%c0] : !t
  %last = memref.load %buffer[%c1] : !m
  return %a, %b, %last : !t, !t, f64
}

func.func private @second(%x: !t) -> f64 attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %y = tensor.extract %x[%c1] : !t
  return %y : f64
}

func.func private @keep(%buffer: !m, %slot: memref<!m>) attributes {no_inline} {
  memref.store %buffer, %slot[] : memref<!m>
  return
}

func.func private @identity(%buffer: !m) -> !m attributes {no_inline} {
  return %buffer : !m
}

func.func private @get_table() -> !m attributes {no_inline} {
  %table = memref.get_global @table : !m
  %same = func.call @identity(%table) : (!m) -> !m
  return %same : !m
}
