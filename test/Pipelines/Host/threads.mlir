// A derivative on buffers is refused where threads share them.

// RUN: tensor-opt %s --tad-derive="function=main mode=vjp shadows=true" --split-input-file --verify-diagnostics

gpu.module @device {
  // expected-error @below {{is a kernel, whose threads share its buffers}}
  gpu.func @main(%a: memref<f32>, %b: memref<f32>) kernel {
    %x = memref.load %a[] : memref<f32>
    memref.store %x, %b[] : memref<f32>
    gpu.return
  }
}

// -----

func.func private @position() -> index {
  // expected-error @below {{shows that threads share the buffers of @main}}
  %i = gpu.thread_id x
  return %i : index
}

func.func @main(%a: memref<4xf32>, %b: memref<4xf32>) {
  %i = call @position() : () -> index
  %x = memref.load %a[%i] : memref<4xf32>
  memref.store %x, %b[%i] : memref<4xf32>
  return
}

// -----

// No error: values belong to one thread.
func.func @main(%a: tensor<4xf32>) -> f32 {
  %i = gpu.thread_id x
  %x = tensor.extract %a[%i] : tensor<4xf32>
  return %x : f32
}
