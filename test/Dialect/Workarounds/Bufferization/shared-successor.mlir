// A branch with both edges to one block is half bufferized.
//
// Workaround: splitSharedSuccessor
// Tested by: Lowering/ToLinalg/upstream-limits.mlir

// RUN: mlir-opt %s %bufferize --verify-diagnostics

func.func @one_successor_twice(%a: tensor<?xf64>, %b: tensor<?xf64>, %which: i1) -> index {
  %c0 = arith.constant 0 : index
  // expected-error @below {{type mismatch for bb argument #0 of successor #1}}
  cf.cond_br %which, ^join(%a : tensor<?xf64>), ^join(%b : tensor<?xf64>)
^join(%picked: tensor<?xf64>):
  %size = tensor.dim %picked, %c0 : tensor<?xf64>
  return %size : index
}
