// A layer's gradient becomes vector code for each target, as wide as that allows.
// DEFINE: %{triple} = x86_64-linux-gnu
// DEFINE: %{cpu} =
// DEFINE: %{compile} = tensor-opt %s --tad-derive=mode=value_and_grad \
// DEFINE:   --tad-to-llvm="mtriple=%{triple} mcpu=%{cpu}" | mlir-translate --mlir-to-llvmir \
// DEFINE:   | llc -O1 -mtriple=%{triple} -mcpu=%{cpu}

// REDEFINE: %{cpu} = haswell
// RUN: %{compile} | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// AVX2-DAG: vfmadd231ps {{.*}}ymm
// AVX2-DAG: Sleef_finz_logf8_u10avx2

// REDEFINE: %{cpu} = znver4
// RUN: %{compile} | FileCheck %s --check-prefix=AVX512
// AVX512-DAG: vfmadd231ps {{.*}}zmm
// AVX512-DAG: Sleef_finz_logf16_u10avx512f

// REDEFINE: %{triple} = aarch64-linux-gnu
// REDEFINE: %{cpu} = neoverse-n1
// RUN: %{compile} | FileCheck %s --check-prefix=NEON
// NEON-DAG: fmla v{{[0-9]+}}.4s
// NEON-DAG: Sleef_finz_logf4_u10advsimd

// RUN: not tensor-opt %s --tad-to-llvm=mtriple=abacus 2>&1 | grep "'abacus' is not a triple"

func.func @main(%x: tensor<?x70xf32>, %w: tensor<70x90xf32>, %bias: tensor<?x90xf32>) -> tensor<f32> {
  %y = linalg.matmul ins(%x, %w : tensor<?x70xf32>, tensor<70x90xf32>)
                     outs(%bias : tensor<?x90xf32>) -> tensor<?x90xf32>
  %e = math.exp %y : tensor<?x90xf32>
  %log = math.log %e : tensor<?x90xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce {arith.addf} ins(%log : tensor<?x90xf32>) outs(%zero : tensor<f32>)
                       dimensions = [0, 1]
  return %sum : tensor<f32>
}
