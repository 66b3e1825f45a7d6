// Arguments with layouts, and functions that return buffers.
// RUN: %expect %s

// The transpose of a column-major argument is contiguous, so it may be collapsed.
// EXPECT: vjp ([[1.0, 2, 3], [4, 5, 6]], 1, 1.0) == 4, [[0, 0, 0], [1, 0, 0]]
func.func @column_major(%a: memref<2x3xf64, strided<[1, 2]>>, %i: index) -> f64 {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<2x3xf64, strided<[1, 2]>> to memref<3x2xf64, strided<[2, 1]>>
  %all = memref.collapse_shape %t [[0, 1]] : memref<3x2xf64, strided<[2, 1]>> into memref<6xf64, strided<[1]>>
  %x = memref.load %all[%i] : memref<6xf64, strided<[1]>>
  return %x : f64
}

// Address 8 is element (1, 1).
// EXPECT: ([[1.0, 2], [3, 4]], 9.0) == [[1, 2], [3, 9]]
func.func @with_gaps(%a: memref<2x2xf64, strided<[4, 1], offset: 3>>, %x: f64) {
  %cell = memref.reinterpret_cast %a to offset: [8], sizes: [], strides: []
      : memref<2x2xf64, strided<[4, 1], offset: 3>> to memref<f64, strided<[], offset: 8>>
  memref.store %x, %cell[] : memref<f64, strided<[], offset: 8>>
  return
}

!Any = memref<?x?xf64, strided<[?, ?], offset: ?>>

// EXPECT: vjp ([[1.0, 2, 3], [4, 5, 6]], [1.0, 10.0]) == [1, 5], [[1, 0, 0], [0, 10, 0]]
func.func @diagonal(%a: !Any) -> memref<?xf64, strided<[?], offset: ?>> {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a : !Any -> memref<f64>, index, index, index, index, index
  %step = arith.addi %strides#0, %strides#1 : index
  %diagonal = memref.reinterpret_cast %base to offset: [%offset], sizes: [%sizes#0], strides: [%step]
      : memref<f64> to memref<?xf64, strided<[?], offset: ?>>
  return %diagonal : memref<?xf64, strided<[?], offset: ?>>
}

#tiled = affine_map<(i) -> (i floordiv 2, i mod 2)>

// EXPECT: ([1.0, 2, 3, 4]) == [1, 2, 3, 1]
func.func @tiled_in_another_space(%a: memref<4xf64, #tiled, 1>) {
  %near = memref.memory_space_cast %a : memref<4xf64, #tiled, 1> to memref<4xf64, #tiled>
  %x = affine.load %near[0] : memref<4xf64, #tiled>
  affine.store %x, %a[3] : memref<4xf64, #tiled, 1>
  return
}

// The result has the final contents of whichever argument it is.
// EXPECT: ([1.0], [2.0, 3.0], True) == [7], [7]
// EXPECT: ([1.0], [2.0, 3.0], False) == [2, 3], [7]
func.func @picked(%a: memref<?xf64>, %b: memref<?xf64>, %c: i1) -> memref<?xf64> {
  %m = arith.select %c, %a, %b : memref<?xf64>
  %seven = arith.constant 7.0 : f64
  linalg.fill ins(%seven : f64) outs(%a : memref<?xf64>)
  return %m : memref<?xf64>
}

// Each point reads what the one before it wrote.
// EXPECT: vjp ([1.0, 2, 3], [0.0, 0, 1]) == [1, 2, 6], [6, 3, 2]
func.func @running_product(%a: memref<3xf64>) {
  %head = memref.subview %a[0] [2] [1] : memref<3xf64> to memref<2xf64, strided<[1]>>
  %tail = memref.subview %a[1] [2] [1] : memref<3xf64> to memref<2xf64, strided<[1], offset: 1>>
  linalg.mul ins(%head, %tail : memref<2xf64, strided<[1]>>, memref<2xf64, strided<[1], offset: 1>>)
      outs(%tail : memref<2xf64, strided<[1], offset: 1>>)
  return
}

func.func private @exp(f64) -> f64

// EXPECT: vjp ([0.0, 1.0], 2, [1.0, 1.0]) == [1, e], [1, e]
func.func @as_c_is_written(%a: memref<?xf64>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %counter = memref.alloca() : memref<index>
  memref.store %c0, %counter[] : memref<index>
  cf.br ^test
^test:
  %i = memref.load %counter[] : memref<index>
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^body, ^done
^body:
  %x = memref.load %a[%i] : memref<?xf64>
  %y = call @exp(%x) : (f64) -> f64
  memref.store %y, %a[%i] : memref<?xf64>
  %next = arith.addi %i, %c1 : index
  memref.store %next, %counter[] : memref<index>
  cf.br ^test
^done:
  return
}

// Three buffers take turns: x[t + 1] = x[t] x[t - 1].
// EXPECT: vjp (2.0, 3.0, 0.0, 3, 1.0, 0.0, 0.0, 0.0) == 108, 18, 108, 6, 108, 108, 0
func.func @rotated(%a: memref<f64>, %b: memref<f64>, %c: memref<f64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last:3 = scf.for %t = %c0 to %n step %c1 iter_args(%old = %a, %now = %b, %next = %c) -> (memref<f64>, memref<f64>, memref<f64>) {
    linalg.mul ins(%old, %now : memref<f64>, memref<f64>) outs(%next : memref<f64>)
    scf.yield %now, %next, %old : memref<f64>, memref<f64>, memref<f64>
  }
  %x = memref.load %last#1[] : memref<f64>
  return %x : f64
}

// EXPECT: vjp ([[0.0, 0.0]], [[5.0, 5.0]], [[1.0, 0.0]]) == [[0.5, 0.5]], [[0.25, -0.25]], [[0, 0]]
func.func @softmax(%x: memref<1x2xf64>, %y: memref<1x2xf64>) {
  linalg.softmax dimension(1) ins(%x : memref<1x2xf64>) outs(%y : memref<1x2xf64>)
  return
}
