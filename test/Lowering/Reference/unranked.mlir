// RUN: tensor-opt %s --tad-to-loops=opt-level=0 --verify-diagnostics

func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @below {{cannot be compiled on an unranked tensor; cast it to a ranked one first}}
  %y = math.sin %x : tensor<*xf32>
  return %y : tensor<*xf32>
}
