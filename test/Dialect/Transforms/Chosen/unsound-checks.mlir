// MLIR 22's rewrites remove each of these mistakes before it can be reported.
// DEFINE: %{function} =
// DEFINE: %{inputs} =
// DEFINE: %{run} = not tensor-run %s --function=%{function} %{inputs}
// DEFINE: %{check} = FileCheck %s --check-prefix=%{function}
// DEFINE: %{fails} = %{run} 2>&1 | %{check} && %{run} -O0 2>&1 | %{check}

// A read of a fill gives its value at any position.
// REDEFINE: %{function} = beyond_fill
// REDEFINE: %{inputs} = --input=1 --input=2
// RUN: %{fails}
func.func @beyond_fill(%v: f64, %i: index) -> f64 {
  %empty = tensor.empty() : tensor<2xf64>
  %filled = linalg.fill ins(%v : f64) outs(%empty : tensor<2xf64>) -> tensor<2xf64>
  // beyond_fill: :[[@LINE+1]]:{{.*}} error: {{.*}} out of range in dimension 0
  %r = tensor.extract %filled[%i] : tensor<2xf64>
  return %r : f64
}

// A column beyond the last is read from the next row.
// REDEFINE: %{function} = beyond_row
// REDEFINE: %{inputs} = --input=1 --input=2
// RUN: %{fails}
func.func @beyond_row(%a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.from_elements %a, %a, %b, %b : tensor<2x2xf64>
  // beyond_row: :[[@LINE+1]]:{{.*}} error: {{.*}} out of range in dimension 1
  %r = tensor.extract %rows[%c0, %c2] : tensor<2x2xf64>
  return %r : f64
}

// The body is evaluated at any position.
// REDEFINE: %{function} = beyond_generate
// REDEFINE: %{inputs} = --input=2
// RUN: %{fails}
func.func @beyond_generate(%i: index) -> index {
  %positions = tensor.generate {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<2xindex>
  // beyond_generate: :[[@LINE+1]]:{{.*}} error: {{.*}} out of range in dimension 0
  %r = tensor.extract %positions[%i] : tensor<2xindex>
  return %r : index
}

// A pad that keeps its type is dropped, whatever its amounts.
// REDEFINE: %{function} = shifting_pad
// REDEFINE: %{inputs} = --input=[1,2,3] --input=1 --input=-1
// RUN: %{fails}
func.func @shifting_pad(%x: tensor<3xf64>, %low: index, %high: index) -> tensor<3xf64> {
  %zero = arith.constant 0.0 : f64
  // shifting_pad: :[[@LINE+1]]:{{.*}} error: the padding is negative
  %r = tensor.pad %x low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %zero : f64
  } : tensor<3xf64> to tensor<3xf64>
  return %r : tensor<3xf64>
}
