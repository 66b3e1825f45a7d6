// Memory that the compiler itself cannot have is an error too.
// UNSUPPORTED: sanitizers
// RUN: not tensor-run %s -O0 2>&1 | FileCheck %s
// CHECK: error: out of memory
func.func @main() -> tensor<100000000000000xf64> {
  %ones = arith.constant dense<1.0> : tensor<100000000000000xf64>
  return %ones : tensor<100000000000000xf64>
}
