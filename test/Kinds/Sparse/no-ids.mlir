// RUN: %expect %s

// EXPECT: () == 0
func.func @main() -> index {
  %c0 = arith.constant 0 : index
  %ids = tensor.empty() : tensor<0xindex>
  %values = tensor.empty() : tensor<0x2xf64>
  %g = tad.sparse_rows %values at %ids : tensor<0x2xf64>, tensor<0xindex> -> tensor<4x2xf64>
  %rows, %stored = tad.unpack_rows %g : tensor<4x2xf64> -> tensor<?xi64>, tensor<?x2xf64>
  %count = tensor.dim %rows, %c0 : tensor<?xi64>
  return %count : index
}
