// With a library that links GCC's OpenMP, kernels run on its threads, and LLVM's never starts.
// DEFINE: %{run} = tensor-run %s --shared-libs=libgomp.so.1 --input=4000000xf64=0.5 2>&1
// DEFINE: %{show} = OMP_DISPLAY_AFFINITY=true OMP_AFFINITY_FORMAT="thread %%n of %%N"

// RUN: env %{show} %{run} --threads=3 | FileCheck %s --check-prefixes=CHECK,TEAM
// RUN: env KMP_VERSION=true %{run} --threads=3 | FileCheck %s --implicit-check-not=LLVM
// TEAM: thread 2 of 3

// Fewer threads than were asked for still do every part.
// RUN: env OMP_THREAD_LIMIT=2 %{run} --threads=5 | FileCheck %s
// CHECK: 2000000.0
func.func @main(%x: tensor<?xf64>) -> tensor<f64> {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.reduce {arith.addf} ins(%x : tensor<?xf64>) outs(%zero : tensor<f64>) dimensions = [0]
  return %sum : tensor<f64>
}
