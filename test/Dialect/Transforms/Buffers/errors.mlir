// A buffer that cannot be followed is an error at the op that prevents it.
// RUN: tensor-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --tad-buffers-to-tensors

func.func private @scale(memref<?xf64>)

func.func @escapes(%a: memref<4xf64>) {
  %view = memref.cast %a : memref<4xf64> to memref<?xf64>
  // expected-error @below {{passes a buffer to @scale, which is external}}
  call @scale(%view) : (memref<?xf64>) -> ()
  return
}

// -----

func.func @address(%a: memref<4xf64>) -> index {
  // expected-error @below {{'memref.extract_aligned_pointer_as_index' op uses a buffer in a way that cannot be followed}}
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xf64> -> index
  return %p : index
}

// -----

func.func @in_an_unknown_region(%a: memref<f64>, %x: f64) {
  // expected-error @below {{'host.later' op uses a buffer}}
  "host.later"() ({
    memref.store %x, %a[] : memref<f64>
    "host.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @picked_against_an_unknown(%a: memref<f64>, %c: i1) -> f64 {
  %other = "host.buffer"() : () -> memref<f64>
  // expected-error @below {{chooses between a buffer and one that stays memory}}
  %m = arith.select %c, %a, %other : memref<f64>
  %x = memref.load %m[] : memref<f64>
  return %x : f64
}

// -----

func.func @punned(%x: f64) -> i64 {
  %c0 = arith.constant 0 : index
  %bytes = memref.alloc() : memref<8xi8>
  %real = memref.view %bytes[%c0][] : memref<8xi8> to memref<f64>
  // expected-error @below {{gives a type to bytes that may hold values of another}}
  %bits = memref.view %bytes[%c0][] : memref<8xi8> to memref<i64>
  memref.store %x, %real[] : memref<f64>
  %y = memref.load %bits[] : memref<i64>
  return %y : i64
}

// -----

func.func @punned_on_the_stack(%x: f64, %n: i32) -> i64 {
  %p = llvm.alloca %n x f64 : (i32) -> !llvm.ptr
  llvm.store %x, %p : f64, !llvm.ptr
  // expected-error @below {{'llvm.load' op uses a buffer in a way that cannot be followed}}
  %y = llvm.load %p : !llvm.ptr -> i64
  return %y : i64
}

// -----

func.func @broadcast_layout(%a: memref<2x3xf64, strided<[0, 1]>>, %x: f64, %i: index) {
  // expected-error @below {{layout gives two elements one address}}
  memref.store %x, %a[%i, %i] : memref<2x3xf64, strided<[0, 1]>>
  return
}

// -----

// expected-error @below {{has a buffer of unknown rank}}
func.func @unranked(%a: memref<*xf64>) {
  return
}

// -----

// expected-error @below {{has a buffer whose elements are not numbers}}
func.func @buffer_of_buffers(%a: memref<2xmemref<?xf64>>) {
  return
}

// -----

func.func @stored_from_a_body(%a: memref<f64>, %x: f64) -> tensor<2xf64> {
  // expected-error @below {{'tensor.generate' op stores to a buffer from its body}}
  %t = tensor.generate {
  ^bb0(%i: index):
    memref.store %x, %a[] : memref<f64>
    tensor.yield %x : f64
  } : tensor<2xf64>
  return %t : tensor<2xf64>
}

// -----

memref.global @shared : memref<f64> = dense<0.0>
func.func private @tick()

func.func @public_global(%x: f64) {
  %g = memref.get_global @shared : memref<f64>
  memref.store %x, %g[] : memref<f64>
  // expected-error @below {{runs external code, which may use @shared}}
  call @tick() : () -> ()
  return
}

// -----

func.func private @load(%a: memref<f64>) -> f64 {
  %x = memref.load %a[] : memref<f64>
  return %x : f64
}

func.func @by_address() -> ((memref<f64>) -> f64) {
  // expected-error @below {{uses @load in a way through which no buffer can be followed}}
  %f = func.constant @load : (memref<f64>) -> f64
  return %f : (memref<f64>) -> f64
}

// -----

func.func @shared_by_examples(%xs: tensor<3xf64>, %last: memref<f64>) -> tensor<3xf64> {
  %x = tad.batch %xs axis 0 level 1 : tensor<3xf64> -> f64
  %before = memref.load %last[] : memref<f64>
  // expected-error @below {{writes to a buffer that the examples of a batch share}}
  memref.store %x, %last[] : memref<f64>
  %shifted = tad.unbatch %before axis 0 level 1 : f64 -> tensor<3xf64>
  return %shifted : tensor<3xf64>
}

// -----

func.func @pointer_assigned_twice(%a: memref<f64>, %b: memref<f64>, %c: i1) -> f64 {
  // expected-error @below {{has a buffer whose elements are not numbers}}
  %variable = memref.alloca() : memref<memref<f64>>
  memref.store %a, %variable[] : memref<memref<f64>>
  scf.if %c {
    memref.store %b, %variable[] : memref<memref<f64>>
  }
  %p = memref.load %variable[] : memref<memref<f64>>
  %x = memref.load %p[] : memref<f64>
  return %x : f64
}
