// A level lifts the local buffers and the globals that a derivative passes through.
// RUN: %expect %s

// EXPECT: grad ([1.0, 2.0, 3.0]) == [8, 6, 6]
func.func @between_tensors(%x: tensor<3xf64>) -> tensor<f64> {
  %given = bufferization.to_buffer %x read_only : tensor<3xf64> to memref<3xf64>
  %copy = bufferization.clone %given : memref<3xf64> to memref<3xf64>
  %a = affine.load %copy[0] : memref<3xf64>
  %c1 = arith.constant 1 : index
  %old = memref.atomic_rmw addf %a, %copy[%c1] : (f64, memref<3xf64>) -> f64
  %y = bufferization.to_tensor %copy restrict : memref<3xf64> to tensor<3xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %r = linalg.dot ins(%y, %y : tensor<3xf64>, tensor<3xf64>) outs(%zero : tensor<f64>) -> tensor<f64>
  return %r : tensor<f64>
}

// EXPECT: (3.0) == 6
func.func @written_by_hand(%x: f64) -> f64 {
  %cell = memref.alloca() : memref<f64>
  %w = tad.watch %x level 1 : f64
  memref.store %w, %cell[] : memref<f64>
  %held = memref.load %cell[] : memref<f64>
  %y = arith.mulf %held, %held : f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

memref.global "private" @state : memref<2xf64> = dense<[2.0, 5.0]>
memref.global "private" constant @weights : memref<2xf64> = dense<[10.0, 100.0]>

func.func private @scale_state(%x: f64) {
  %state = memref.get_global @state : memref<2xf64>
  %old = affine.load %state[0] : memref<2xf64>
  %new = arith.mulf %old, %x : f64
  affine.store %new, %state[0] : memref<2xf64>
  return
}

// EXPECT: value_and_grad (3.0) == 680, 120
// EXPECT: hessian (3.0) == 40
func.func @globals(%x: f64) -> f64 {
  call @scale_state(%x) : (f64) -> ()
  call @scale_state(%x) : (f64) -> ()
  %state = memref.get_global @state : memref<2xf64>
  %weights = memref.get_global @weights : memref<2xf64>
  %sum = memref.alloca() : memref<f64>
  %zero = arith.constant 0.0 : f64
  linalg.fill ins(%zero : f64) outs(%sum : memref<f64>)
  linalg.dot ins(%state, %weights : memref<2xf64>, memref<2xf64>) outs(%sum : memref<f64>)
  %y = memref.load %sum[] : memref<f64>
  return %y : f64
}

func.func private @slope(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  %y = call @globals(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// The global ends as the function leaves it.
// EXPECT: (3.0) == 120, 120 * 9
func.func @twice(%x: f64) -> (f64, f64) {
  %first = call @slope(%x) : (f64) -> f64
  %second = call @slope(%x) : (f64) -> f64
  return %first, %second : f64, f64
}

// Elements that are never written reach no derivative.
// EXPECT: grad (2.0) == 4
func.func @partly_written(%x: f64) -> f64 {
  %a = memref.alloc() : memref<3xf64>
  %undefined = llvm.mlir.undef : f64
  affine.store %undefined, %a[2] : memref<3xf64>
  affine.store %x, %a[1] : memref<3xf64>
  linalg.mul ins(%a, %a : memref<3xf64>, memref<3xf64>) outs(%a : memref<3xf64>)
  %y = affine.load %a[1] : memref<3xf64>
  memref.dealloc %a : memref<3xf64>
  return %y : f64
}

// EXPECT: value_and_grad (3.0, 1) == 9, 6
func.func @array_on_the_stack(%x: f64, %i: i64) -> f64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %a = llvm.alloca %one x !llvm.array<2 x array<2 x f64>> : (i64) -> !llvm.ptr
  %corner = llvm.getelementptr %a[0, %i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x array<2 x f64>>
  llvm.store %x, %corner : f64, !llvm.ptr
  %last = llvm.getelementptr %a[3] : (!llvm.ptr) -> !llvm.ptr, f64
  %held = llvm.load %last : !llvm.ptr -> f64
  %y = arith.mulf %held, %x : f64
  return %y : f64
}

// EXPECT: value_and_grad (3.0) == 21, 7
func.func @two_types_in_one_arena(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %seven = arith.constant 7 : i32
  %bytes = memref.alloc() : memref<32xi8>
  %counts = memref.view %bytes[%c0][] : memref<32xi8> to memref<2xi32>
  %reals = memref.view %bytes[%c8][] : memref<32xi8> to memref<3xf64>
  affine.store %seven, %counts[1] : memref<2xi32>
  affine.store %x, %reals[0] : memref<3xf64>
  %count = affine.load %counts[1] : memref<2xi32>
  %real = affine.load %reals[0] : memref<3xf64>
  %factor = arith.sitofp %count : i32 to f64
  %y = arith.mulf %factor, %real : f64
  return %y : f64
}

// Each trip allocates the next state, as bufferization writes a loop.
// EXPECT: value_and_grad (2.0, 3) == 256, 1024
func.func @growing(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc(%c1) : memref<?xf64>
  memref.store %x, %first[%c0] : memref<?xf64>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> memref<?xf64> {
    %size = memref.dim %old, %c0 : memref<?xf64>
    %more = arith.addi %size, %c1 : index
    %new = memref.realloc %old(%more) : memref<?xf64> to memref<?xf64>
    %top = memref.load %new[%i] : memref<?xf64>
    %square = arith.mulf %top, %top : f64
    memref.store %square, %new[%size] : memref<?xf64>
    scf.yield %new : memref<?xf64>
  }
  %y = memref.load %last[%n] : memref<?xf64>
  return %y : f64
}

!Line = memref<?xf64, strided<[?], offset: ?>>

// Multiplies each element by the next. Its two arguments overlap.
func.func private @chain(%to: !Line, %from: !Line) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %from, %c0 : !Line
  %any = arith.cmpi ugt, %n, %c0 : index
  scf.if %any {
    %rest = arith.subi %n, %c1 : index
    %later_to = memref.subview %to[1] [%rest] [1] : !Line to !Line
    %later_from = memref.subview %from[1] [%rest] [1] : !Line to !Line
    func.call @chain(%later_to, %later_from) : (!Line, !Line) -> ()
    %a = memref.load %to[%c0] : !Line
    %b = memref.load %from[%c0] : !Line
    %product = arith.mulf %a, %b : f64
    memref.store %product, %to[%c0] : !Line
  }
  return
}

// EXPECT: (2.0) == 16
// EXPECT: jvp (2.0, 1.0) == 16, 32
func.func @recursion_on_overlapping_views(%x: f64) -> f64 {
  %c3 = arith.constant 3 : index
  %a = memref.alloca() : memref<4xf64>
  linalg.fill ins(%x : f64) outs(%a : memref<4xf64>)
  %all = memref.cast %a : memref<4xf64> to !Line
  %tail = memref.subview %all[1] [%c3] [1] : !Line to !Line
  call @chain(%all, %tail) : (!Line, !Line) -> ()
  %y = affine.load %a[0] : memref<4xf64>
  return %y : f64
}

func.func private @powers(%x: f64, %n: index) -> memref<2xf64> {
  %c1 = arith.constant 1 : index
  %more = arith.cmpi ugt, %n, %c1 : index
  %result = scf.if %more -> memref<2xf64> {
    %rest = arith.subi %n, %c1 : index
    %lower = func.call @powers(%x, %rest) : (f64, index) -> memref<2xf64>
    %old = affine.load %lower[1] : memref<2xf64>
    %new = arith.mulf %old, %x : f64
    affine.store %new, %lower[1] : memref<2xf64>
    scf.yield %lower : memref<2xf64>
  } else {
    %fresh = memref.alloc() : memref<2xf64>
    linalg.fill ins(%x : f64) outs(%fresh : memref<2xf64>)
    scf.yield %fresh : memref<2xf64>
  }
  return %result : memref<2xf64>
}

// EXPECT: jvp (2.0, 3, 1.0) == 8, 12
func.func @recursion_that_allocates(%x: f64, %n: index) -> f64 {
  %a = call @powers(%x, %n) : (f64, index) -> memref<2xf64>
  %y = affine.load %a[1] : memref<2xf64>
  return %y : f64
}

// EXPECT: value_and_grad (2.0) == 64, 96
func.func @parallel_loops(%x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f64
  %y = memref.alloca_scope -> f64 {
    %a = memref.alloca() : memref<3xf64>
    scf.forall (%i) in (3) {
      memref.store %x, %a[%i] : memref<3xf64>
    }
    affine.parallel (%i) = (0) to (3) {
      %old = affine.load %a[%i] : memref<3xf64>
      %new = arith.addf %old, %old : f64
      affine.store %new, %a[%i] : memref<3xf64>
    }
    %product = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%one) -> f64 {
      %term = memref.load %a[%i] : memref<3xf64>
      scf.reduce(%term : f64) {
      ^bb0(%p: f64, %q: f64):
        %pq = arith.mulf %p, %q : f64
        scf.reduce.return %pq : f64
      }
    }
    memref.alloca_scope.return %product : f64
  }
  return %y : f64
}

// EXPECT: grad ([1.0, 2.0]) == [0, 1]
func.func @only_read(%x: tensor<2xf64>) -> f64 {
  %m = bufferization.to_buffer %x : tensor<2xf64> to memref<2xf64>
  %y = affine.load %m[1] : memref<2xf64>
  return %y : f64
}

// EXPECT: grad (3.0) == 6
func.func @scope_without_buffers(%x: f64) -> f64 {
  %y = memref.alloca_scope -> f64 {
    %square = arith.mulf %x, %x : f64
    memref.alloca_scope.return %square : f64
  }
  return %y : f64
}

// EXPECT: grad (3.0) == 6
func.func @pointer_variable(%x: f64) -> f64 {
  %variable = memref.alloca() : memref<1xmemref<2xf64>>
  %a = memref.alloca() : memref<2xf64>
  affine.store %a, %variable[0] : memref<1xmemref<2xf64>>
  affine.for %i = 0 to 2 {
    %b = affine.load %variable[0] : memref<1xmemref<2xf64>>
    affine.store %x, %b[%i] : memref<2xf64>
  }
  %held = affine.load %a[1] : memref<2xf64>
  %y = arith.mulf %held, %x : f64
  return %y : f64
}
