// The branches of an `scf.if` get a layout that its result does not have.
//
// Workaround: castYieldsToResultTypes
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s %bufferize --verify-diagnostics

func.func @two_layouts(%first: i1, %rows: tensor<?x?xf64>, %i: index, %n: index, %x: f64) -> tensor<?xf64> {
  %row = tensor.extract_slice %rows[%i, 0] [1, %n] [1, 1] : tensor<?x?xf64> to tensor<?xf64>
  // expected-error @below {{should match successor input type #0}}
  %y = scf.if %first -> tensor<?xf64> {
    // expected-note @below {{region branch point}}
    scf.yield %row : tensor<?xf64>
  } else {
    %point = tensor.splat %x : tensor<f64>
    %one = tensor.expand_shape %point [] output_shape [1] : tensor<f64> into tensor<1xf64>
    %some = tensor.cast %one : tensor<1xf64> to tensor<?xf64>
    scf.yield %some : tensor<?xf64>
  }
  return %y : tensor<?xf64>
}
