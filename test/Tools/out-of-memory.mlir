// UNSUPPORTED: sanitizers
// RUN: split-file %s %t

// A uniform tensor is filled at run time, where a library's caller can handle the error.
// RUN: not tensor-run %t/tensor.mlir -O0 2>&1 | FileCheck %s --check-prefix=PROGRAM
// PROGRAM: error: out of memory: cannot allocate 800000000000000 bytes

// Memory that the compiler itself cannot have is an error too.
// RUN: not tensor-run %t/global.mlir --input=0 2>&1 | FileCheck %s \
// RUN:   --check-prefix=%if mlir22 %{ALLOCATES%} %else %{REFUSES%}
// ALLOCATES: tensor-run: error: out of memory
// REFUSES: tensor-run: error: {{.*}}(100000000000000) is larger than maximum

//--- tensor.mlir
func.func @main() -> tensor<100000000000000xf64> {
  %ones = arith.constant dense<1.0> : tensor<100000000000000xf64>
  return %ones : tensor<100000000000000xf64>
}

//--- global.mlir
memref.global "private" constant @ones : memref<100000000000000xf64> = dense<1.0>
func.func @main(%i: index) -> f64 {
  %ones = memref.get_global @ones : memref<100000000000000xf64>
  %one = memref.load %ones[%i] : memref<100000000000000xf64>
  return %one : f64
}
