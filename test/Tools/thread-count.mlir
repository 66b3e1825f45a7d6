// OpenMP starts with the first kernel that uses threads, and never sees a count that it aborts on.
// DEFINE: %{small} = tensor-run %s --threads=2 --input=[1] 2>&1
// DEFINE: %{large} = tensor-run %s --threads=2 --input=4000000xf32=1 2>&1

// RUN: env OMP_DISPLAY_ENV=true %{small} | not grep OPENMP
// RUN: env OMP_DISPLAY_ENV=true %{large} | grep OPENMP

// RUN: env OMP_NUM_THREADS= %{small} | grep -Fx '[2.]'
// RUN: env OMP_NUM_THREADS= %{large} | FileCheck %s
// RUN: env OMP_NUM_THREADS=" " %{large} | FileCheck %s
// RUN: env OMP_NUM_THREADS=+3 %{large} | FileCheck %s
// RUN: env OMP_NUM_THREADS=2,many %{large} | FileCheck %s
// RUN: env OMP_NUM_THREADS=99999999999 %{large} | FileCheck %s
// CHECK-NOT: OMP
// CHECK: [2. 2. 2. ... 2. 2. 2.]
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.addf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
