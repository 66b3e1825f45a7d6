// When the memrefs of a function become tensors in its derivative, and when they stay.

// RUN: tensor-opt %s --tad-derive="function=logs mode=value_and_grad" --tad-derive="function=logs mode=vmap" \
// RUN:   --tad-derive="function=logs mode=vjp shadows=true name=unshadowed" \
// RUN:   --tad-derive="function=logs wrt=1 name=by_scale" \
// RUN:   --tad-derive="function=through" --tad-derive="function=through mode=vjp" \
// RUN:   --tad-derive="function=through mode=vjp wrt=2,1,0 shadows=true name=shadowed" \
// RUN:   --tad-derive="function=second" --tad-derive="function=second mode=jvp" \
// RUN:   --tad-derive="function=fills mode=jvp" --tad-derive="function=fills mode=split" \
// RUN:   --tad-derive="function=copies mode=vjp" --tad-derive="function=copies mode=jvp shadows=true" \
// RUN:   --tad-derive="function=complex mode=jvp" --tad-derive="function=allocates mode=jacobian" \
// RUN:   | FileCheck %s

// The user's functions stay as they are.
// CHECK-LABEL: func.func @logs(%arg0: f64, %arg1: memref<f64>, %arg2: memref<f64>) -> f64
// CHECK-LABEL: func.func @through(
// CHECK-NEXT:    memref.store
// CHECK-LABEL: func.func @allocates(

// No derivative passes through these memrefs, so they and the store stay.
// CHECK:      func.func @logs_value_and_grad(%arg0: f64, %arg1: memref<f64>, %arg2: memref<f64>) -> (f64, f64)
// CHECK:        memref.store %arg0, %arg2[]
// CHECK:      func.func @logs_vmap(%arg0: tensor<?xf64>, %arg1: memref<f64>, %arg2: memref<f64>) -> tensor<?xf64>
// CHECK:      func.func @unshadowed(%arg0: f64, %arg1: memref<f64>, %arg2: memref<f64>, %arg3: f64) -> (f64, f64)
// CHECK:      func.func @by_scale(%arg0: f64, %arg1: tensor<f64>, %arg2: tensor<f64>) -> tensor<f64>
func.func @logs(%x: f64, %scale: memref<f64>, %log: memref<f64>) -> f64 {
  memref.store %x, %log[] : memref<f64>
  %a = memref.load %scale[] : memref<f64>
  %y = arith.mulf %a, %x : f64
  return %y : f64
}

// `wrt` is still the scalars alone.
// CHECK: func.func @through_grad(%arg0: f64, %arg1: tensor<f64> {host.name = "cell"}, %arg2: f64 {host.name = "c"}) -> (f64, f64)
// CHECK: func.func @through_vjp({{.*}}, %arg3: f64, %arg4: tensor<f64>) -> (f64, tensor<f64>, f64, f64)
// CHECK: func.func @shadowed(%arg0: f64, %arg1: memref<f64> {host.name = "cell", llvm.noalias}, %arg2: memref<f64>,
// CHECK-SAME: %arg3: f64 {host.name = "c"}, %arg4: f64) -> (f64, f64, f64) attributes {llvm.emit_c_interface}
func.func @through(%x: f64, %cell: memref<f64> {host.name = "cell", llvm.noalias}, %c: f64 {host.name = "c"}) -> f64
    attributes {llvm.emit_c_interface} {
  memref.store %x, %cell[] : memref<f64>
  %a = memref.load %cell[] : memref<f64>
  %y = arith.mulf %a, %c : f64
  return %y : f64
}

// A gradient is that of the first result.
// CHECK: func.func @second_grad(%arg0: f64, %arg1: memref<f64>) -> f64
// CHECK: func.func @second_jvp(%arg0: f64, %arg1: tensor<f64>, %arg2: f64) -> (f64, f64, tensor<f64>, f64, f64, tensor<f64>)
func.func @second(%x: f64, %cell: memref<f64>) -> (f64, f64) {
  memref.store %x, %cell[] : memref<f64>
  %y = memref.load %cell[] : memref<f64>
  return %x, %y : f64, f64
}

// CHECK: func.func @fills_jvp(%arg0: f32, %arg1: tensor<?xf32>, %arg2: f32) -> (i32, tensor<?xf32>, tensor<?xf32>)
// CHECK: func.func @fills_forward(%arg0: f32, %arg1: tensor<?xf32>) -> (i32, tensor<?xf32>
// CHECK: func.func @fills_backward({{.*}}: tensor<?xf32>) -> f32
func.func @fills(%x: f32, %out: memref<?xf32>) -> i32 {
  linalg.fill ins(%x : f32) outs(%out : memref<?xf32>)
  %status = arith.constant 0 : i32
  return %status : i32
}

// With no float argument, `wrt` is the float memrefs.
// CHECK: func.func @copies_vjp(%arg0: tensor<2xi32>, %arg1: tensor<2xf64>, %arg2: tensor<2xf64>, %arg3: tensor<2xf64>)
// CHECK-SAME: -> (tensor<2xf64>, tensor<2xf64>, tensor<2xf64>)
// CHECK: func.func @copies_jvp(%arg0: memref<2xi32>, %arg1: memref<2xf64, strided<[2]>>, %arg2: memref<2xf64, strided<[2]>>,
// CHECK-SAME: %arg3: memref<2xf64>, %arg4: memref<2xf64>) {
func.func @copies(%ids: memref<2xi32>, %from: memref<2xf64, strided<[2]>>, %to: memref<2xf64>) {
  memref.copy %from, %to : memref<2xf64, strided<[2]>> to memref<2xf64>
  return
}

// CHECK: func.func @complex_jvp(%arg0: complex<f64>, %arg1: memref<f64>, %arg2: complex<f64>) -> (complex<f64>, complex<f64>)
func.func @complex(%z: complex<f64>, %unused: memref<f64>) -> complex<f64> {
  return %z : complex<f64>
}

// CHECK: func.func @allocates_jacobian(%arg0: f64) -> tensor<2xf64>
func.func @allocates(%x: f64) -> memref<2xf64> {
  %out = memref.alloc() : memref<2xf64>
  linalg.fill ins(%x : f64) outs(%out : memref<2xf64>)
  return %out : memref<2xf64>
}

// RUN: not tensor-opt %s --tad-derive="function=copies shadows=true" 2> %t
// ERROR: shadows=true needs mode=jvp or vjp
// RUN: not tensor-opt %s --tad-derive="function=copies mode=vjp shadows=yes" 2>> %t
// ERROR: 'shadows' is one of false, true
// RUN: not tensor-opt %s --tad-derive="function=copies mode=vjp shadows=true wrt=1" 2>> %t
// ERROR: @copies has no float result, and wrt names no memref that it writes
// RUN: not tensor-opt %s --tad-derive="function=copies mode=vjp shadows=true sparse=1" 2>> %t
// ERROR: shadows=true cannot be combined with sparse=
// RUN: not tensor-opt %s --tad-derive="function=allocates mode=vjp shadows=true" 2>> %t
// ERROR: has no shadow for the memref that @allocates returns
// RUN: not tensor-opt %s --tad-derive="function=copies mode=vjp wrt=0" 2>> %t
// ERROR: wrt=0 names an argument of type 'memref<2xi32>'
// RUN: not tensor-run %s --derive="function=logs mode=split" --emit=%t.so 2>> %t
// ERROR: cannot emit a pair that writes to a memref; name argument 2
// RUN: FileCheck %s --check-prefix=ERROR --input-file=%t
