// Blocks that pass buffers. Lifting `cf` adds poison for those that a path does not define.
// RUN: %expect %s

// EXPECT: ([2.0], [0.0], 0) == 2, [2], [0]
// EXPECT: vjp ([2.0], [0.0], 3, 1.0, [0.0], [0.0]) == 256, [16], [256], [1024], [0]
func.func @swapped(%a: memref<?xf64>, %b: memref<?xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^test(%c0, %a, %b : index, memref<?xf64>, memref<?xf64>)
^test(%i: index, %from: memref<?xf64>, %to: memref<?xf64>):
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^body, ^exit
^body:
  %x = memref.load %from[%c0] : memref<?xf64>
  %square = arith.mulf %x, %x : f64
  memref.store %square, %to[%c0] : memref<?xf64>
  %next = arith.addi %i, %c1 : index
  cf.br ^test(%next, %to, %from : index, memref<?xf64>, memref<?xf64>)
^exit:
  %y = memref.load %from[%c0] : memref<?xf64>
  return %y : f64
}

// A loop with two entries, each of which passes a buffer that the other does not.
// EXPECT: value_and_grad (2.0, True) == 64, 128
// EXPECT: value_and_grad (2.0, False) == 16, 16
func.func @irreducible(%x: f64, %c: i1) -> f64 {
  %limit = arith.constant 10.0 : f64
  %a = memref.alloca() : memref<2xf64>
  %b = memref.alloca() : memref<2xf64>
  linalg.fill ins(%x : f64) outs(%a : memref<2xf64>)
  linalg.fill ins(%x : f64) outs(%b : memref<2xf64>)
  %c1 = arith.constant 1 : index
  cf.cond_br %c, ^square(%a : memref<2xf64>), ^double(%b : memref<2xf64>)
^square(%p: memref<2xf64>):
  %u = memref.load %p[%c1] : memref<2xf64>
  %square = arith.mulf %u, %u : f64
  memref.store %square, %b[%c1] : memref<2xf64>
  %small = arith.cmpf olt, %square, %limit : f64
  cf.cond_br %small, ^double(%b : memref<2xf64>), ^exit(%square : f64)
^double(%q: memref<2xf64>):
  %v = memref.load %q[%c1] : memref<2xf64>
  %double = arith.addf %v, %v : f64
  memref.store %double, %a[%c1] : memref<2xf64>
  cf.br ^square(%a : memref<2xf64>)
^exit(%y: f64):
  return %y : f64
}

// A pointer walks in bytes to the first element that is over 5.
// EXPECT: value_and_grad (2.0) == 8, 12
// EXPECT: value_and_grad (3.0) == 9, 6
func.func @pointer_walk(%x: f64) -> f64 {
  %one = arith.constant 1 : i64
  %width = arith.constant 8 : i64
  %five = arith.constant 5.0 : f64
  %first = llvm.alloca %one x !llvm.array<4 x f64> : (i64) -> !llvm.ptr
  llvm.store %x, %first : f64, !llvm.ptr
  cf.br ^test(%first, %width : !llvm.ptr, i64)
^test(%p: !llvm.ptr, %step: i64):
  %own = llvm.load %p : !llvm.ptr -> f64
  %small = arith.cmpf olt, %own, %five : f64
  cf.cond_br %small, ^body, ^exit
^body:
  %product = arith.mulf %own, %x : f64
  %right = llvm.getelementptr %p[8] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %product, %right : f64, !llvm.ptr
  %next = llvm.getelementptr %p[%step] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  cf.br ^test(%next, %step : !llvm.ptr, i64)
^exit:
  %y = llvm.load %p : !llvm.ptr -> f64
  return %y : f64
}

// The exit uses a row that the loop's test takes.
// EXPECT: value_and_grad ([[1.0, 2], [-3, 4], [5, 6]]) == -12, [[0, 0], [4, -3], [0, 0]]
func.func @first_negative_row(%a: memref<3x2xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  cf.br ^test(%c0 : index)
^test(%i: index):
  %row = memref.subview %a[%i, 0] [1, 2] [1, 1] : memref<3x2xf64> to memref<2xf64, strided<[1], offset: ?>>
  %head = memref.load %row[%c0] : memref<2xf64, strided<[1], offset: ?>>
  %found = arith.cmpf olt, %head, %zero : f64
  %next = arith.addi %i, %c1 : index
  cf.cond_br %found, ^exit, ^test(%next : index)
^exit:
  %tail = memref.load %row[%c1] : memref<2xf64, strided<[1], offset: ?>>
  %y = arith.mulf %head, %tail : f64
  return %y : f64
}
