// A checkpointed loop of 20 layers that share their weights, and a checkpointed region.

!W = tensor<16x16xf32>
!X = tensor<4x16xf32>

func.func private @layer(%w: !W, %x: !X) -> !X {
  %sum = linalg.matmul ins(%x, %w : !X, !W) outs(%x : !X) -> !X
  %y = math.tanh %sum : !X
  return %y : !X
}

func.func @main(%w: !W, %x: !X) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %deep = scf.for %i = %c0 to %c20 step %c1 iter_args(%h = %x) -> !X {
    %next = func.call @layer(%w, %h) : (!W, !X) -> !X
    scf.yield %next : !X
  } {tad.checkpoint}
  %y = tad.checkpoint -> !X {
    %last = func.call @layer(%w, %deep) : (!W, !X) -> !X
    tad.yield %last : !X
  }
  %zero = arith.constant dense<0.0> : tensor<f32>
  %loss = linalg.reduce { arith.addf } ins(%y : !X) outs(%zero : tensor<f32>) dimensions = [0, 1]
  return %loss : tensor<f32>
}
