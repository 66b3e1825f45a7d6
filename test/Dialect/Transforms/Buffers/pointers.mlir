// A pointer argument is an array that starts where it points.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-derive='function=axpy mode=jvp wrt=1' | FileCheck %s --check-prefix=lifted
// RUN: tensor-opt %s --tad-derive='function=scale' | FileCheck %s --check-prefix=kept
// RUN: not tensor-opt %s --tad-derive='function=axpy mode=jvp wrt=1 shadows=true' 2>&1 | FileCheck %s --check-prefix=shadows
// RUN: not tensor-opt %s --tad-derive='function=mixed' 2>&1 | FileCheck %s --check-prefix=mixed
// RUN: not tensor-opt %s --tad-derive='function=address' 2>&1 | FileCheck %s --check-prefix=address
// RUN: not tensor-opt %s --tad-derive='function=rows' 2>&1 | FileCheck %s --check-prefix=rows
// RUN: not tensor-run %s --function=axpy --input=1 --input=[1] --input=[0] --input=[1] --input=2 2>&1 | FileCheck %s --check-prefix=short

// y[i] += a x[ids[i]]
// lifted: func @axpy_jvp(%{{.*}}: f64, %{{.*}}: tensor<?xf64>, %{{.*}}: tensor<?xi32>, %{{.*}}: tensor<?xf64>, %{{.*}}: i64,
// shadows: error: shadows=true needs the size of each array
// short: error: {{.*}}out of range
// EXPECT: (2.0, [1.0, 5.0], [1, 1, 0], [1.0, 2.0, 3.0], 3) == [11, 12, 5]
// EXPECT: vjp:wrt=0,1 (2.0, [1.0, 5.0], [1, 1, 0], [1.0, 2.0, 3.0], 3, [1.0, 1.0, 1.0]) == [11, 12, 5], 11, [2, 4]
func.func @axpy(%a: f64, %x: !llvm.ptr, %ids: !llvm.ptr, %y: !llvm.ptr, %n: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %pid = llvm.getelementptr %ids[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
    %id = llvm.load %pid : !llvm.ptr -> i32
    %px = llvm.getelementptr %x[%id] : (!llvm.ptr, i32) -> !llvm.ptr, f64
    %py = llvm.getelementptr %y[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f64
    %from = llvm.load %px : !llvm.ptr -> f64
    %to = llvm.load %py : !llvm.ptr -> f64
    %sum = math.fma %a, %from, %to : f64
    llvm.store %sum, %py : f64, !llvm.ptr
  }
  return
}

// A derivative that needs no pointer's memory keeps the pointer.
// kept: func @scale_grad(%{{.*}}: f64, %{{.*}}: !llvm.ptr) -> f64
// EXPECT: grad (2.0, [3.0]) == 3
// EXPECT: grad:wrt=1 (2.0, [3.0, 7.0]) == [2, 0]
func.func @scale(%x: f64, %by: !llvm.ptr) -> f64 {
  %factor = llvm.load %by : !llvm.ptr -> f64
  %y = arith.mulf %x, %factor : f64
  return %y : f64
}

// The type of an array shows only after a choice, or through a copy.
// EXPECT: grad ([2.0], [5.0, 3.0], False) == [0], [0, 6]
func.func @chosen(%a: !llvm.ptr, %b: !llvm.ptr, %first: i1) -> f32 {
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %second = llvm.getelementptr %b[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %p = arith.select %first, %a, %second : !llvm.ptr
  %local = llvm.alloca %one x f32 : (i64) -> !llvm.ptr
  "llvm.intr.memcpy"(%local, %p, %four) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %x = llvm.load %local : !llvm.ptr -> f32
  %y = arith.mulf %x, %x : f32
  return %y : f32
}

func.func @mixed(%p: !llvm.ptr) -> f64 {
  %x = llvm.load %p : !llvm.ptr -> f64
  // mixed: [[@LINE+1]]:{{.*}} error: 'llvm.load' op uses a buffer in a way that cannot be followed
  %bits = llvm.load %p : !llvm.ptr -> i64
  %y = arith.sitofp %bits : i64 to f64
  %z = arith.mulf %x, %y : f64
  return %z : f64
}

// An address means something only beside another.
// EXPECT: value_and_grad ([2.0], 3) == 48, [24]
func.func @distance(%p: !llvm.ptr, %n: i64) -> f64 {
  %q = llvm.getelementptr %p[%n] : (!llvm.ptr, i64) -> !llvm.ptr, f64
  %first = llvm.ptrtoint %p : !llvm.ptr to i64
  %last = llvm.ptrtoint %q : !llvm.ptr to i64
  %bytes = llvm.sub %last, %first : i64
  %factor = llvm.sitofp %bytes : i64 to f64
  %x = llvm.load %p : !llvm.ptr -> f64
  %y = llvm.fmul %x, %factor : f64
  return %y : f64
}

func.func @address(%p: !llvm.ptr) -> f64 {
  // address: [[@LINE+1]]:{{.*}} error: {{.*}} an address may only be compared
  %bits = llvm.ptrtoint %p : !llvm.ptr to i64
  %again = llvm.inttoptr %bits : i64 to !llvm.ptr
  %x = llvm.load %again : !llvm.ptr -> f64
  return %x : f64
}

func.func @rows(%p: !llvm.ptr) -> f64 {
  // rows: [[@LINE+1]]:{{.*}} error: {{.*}} pass each array as an argument
  %row = llvm.load %p : !llvm.ptr -> !llvm.ptr
  %x = llvm.load %row : !llvm.ptr -> f64
  return %x : f64
}

// A field lies after the padding that aligns it.
// EXPECT: grad ([1.0, 2.0, 3.0, 4.0], 1) == [0, 0, 0, 1]
func.func @field(%p: !llvm.ptr, %i: i64) -> f64 {
  %at = llvm.getelementptr %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, f64)>
  %x = llvm.load %at : !llvm.ptr -> f64
  return %x : f64
}

// A global ends as the function leaves it, also under a derivative.
llvm.mlir.global internal @kept(2.0 : f64) : f64

func.func private @scale_kept(%x: f64) -> f64 {
  %at = llvm.mlir.addressof @kept : !llvm.ptr
  %dual = tad.make_dual %x, %x level 1 : f64
  %old = llvm.load %at : !llvm.ptr -> f64
  %new = arith.mulf %old, %dual : f64
  llvm.store %new, %at : f64, !llvm.ptr
  %read = llvm.load %at : !llvm.ptr -> f64
  %y, %dy = tad.unpack_dual %read level 1 : f64
  return %dy : f64
}

// EXPECT: (3.0) == 6, 18
func.func @twice(%x: f64) -> (f64, f64) {
  %first = call @scale_kept(%x) : (f64) -> f64
  %second = call @scale_kept(%x) : (f64) -> f64
  return %first, %second : f64, f64
}
