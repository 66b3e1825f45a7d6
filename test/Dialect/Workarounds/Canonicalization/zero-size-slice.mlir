// The verifier refuses an empty slice of a dimension of size 0.
//
// Workaround: populateZeroSizeTensorPatterns

// RUN: split-file %s %t
// RUN: mlir-opt %t/stock.mlir --verify-diagnostics
// RUN: %expect %t/ours.mlir

//--- stock.mlir
func.func @nothing(%x: tensor<0xf64>) -> tensor<0xf64> {
  // expected-error @below {{offset 0 is out-of-bounds: 0 >= 0}}
  %r = tensor.extract_slice %x[0] [0] [1] : tensor<0xf64> to tensor<0xf64>
  return %r : tensor<0xf64>
}

//--- ours.mlir
// The transposes of a concatenation and of a pad take such slices.
// EXPECT: vjp (zeros(0), zeros(0)) == zeros(0), zeros(0)
func.func @joined(%x: tensor<0xf64>) -> tensor<0xf64> {
  %r = tensor.concat dim(0) %x, %x : (tensor<0xf64>, tensor<0xf64>) -> tensor<0xf64>
  return %r : tensor<0xf64>
}

// EXPECT: vjp (zeros(0), 7.0, [1.0, 2]) == [7, 7], zeros(0), 3
func.func @padded(%x: tensor<0xf64>, %padding: f64) -> tensor<2xf64> {
  %r = tensor.pad %x low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %padding : f64
  } : tensor<0xf64> to tensor<2xf64>
  return %r : tensor<2xf64>
}
