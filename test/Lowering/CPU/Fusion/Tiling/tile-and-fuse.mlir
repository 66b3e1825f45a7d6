// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-tile-and-fuse=explain --mlir-print-local-scope 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY <%t

// Each thread has a cache, so two threads get tiles of twice the size.
// RUN: tensor-opt %s --linalg-generalize-named-ops --tad-cpu-tile-and-fuse=threads=2 | FileCheck %s --check-prefix=THREADS
// THREADS-LABEL: func @layer
// THREADS:       scf.for {{.*}} step %c2048

// The product is never whole, the result is assembled, and the sum is carried.
// CHECK-LABEL: func @layer
// CHECK-NOT:   linalg.generic
// CHECK:       %[[R:.*]]:2 = scf.for %[[I:.*]] = %c0 to %c4096 step %c1024 iter_args(%[[ALL:.*]] = %{{.*}}, %[[SUM:.*]] = %arg3)
// CHECK:         %[[X:.*]] = tensor.extract_slice %arg0[%[[I]], 0] [1024, 64]
// CHECK:         %[[H:.*]] = linalg.generic {{.*}} ins(%[[X]], %arg1 :
// CHECK:         %[[Y:.*]] = linalg.generic {{.*}} ins(%[[H]] : tensor<1024x64xf32>)
// CHECK:         %[[NEXT:.*]] = tensor.insert_slice %[[Y]] into %[[ALL]][%[[I]], 0] [1024, 64]
// CHECK:         %[[MORE:.*]] = linalg.generic {{.*}} ins(%[[Y]] : {{.*}}) outs(%[[SUM]] :
// CHECK:         scf.yield %[[NEXT]], %[[MORE]]
// CHECK:       return %[[R]]#0, %[[R]]#1
// WHY: remark: tiled along d0 by 1024 of 4096: 3 ops have a working set of 2.0 MiB, for a cache of 512.0 KiB, and save 3.0 MiB of memory traffic
// WHY-COUNT-2: remark: tiled in the loop of an earlier op
func.func @layer(%x: tensor<4096x64xf32>, %w: tensor<64x64xf32>, %zero: f32, %init: tensor<64xf32>) -> (tensor<4096x64xf32>, tensor<64xf32>) {
  %zeros = tensor.splat %zero : tensor<4096x64xf32>
  %empty = tensor.empty() : tensor<4096x64xf32>
  %h = linalg.matmul ins(%x, %w : tensor<4096x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %y = linalg.tanh ins(%h : tensor<4096x64xf32>) outs(%empty : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %s = linalg.reduce { arith.addf } ins(%y : tensor<4096x64xf32>) outs(%init : tensor<64xf32>) dimensions = [0]
  return %y, %s : tensor<4096x64xf32>, tensor<64xf32>
}

// The last tile of a dynamic size may be short, and an index counts from the tile's start.
// CHECK-LABEL: func @dynamic
// CHECK:       scf.for %[[I:.*]] = %{{.*}} to %[[END:.*]] step %[[STEP:c[0-9]+]]
// CHECK:         %[[LEFT:.*]] = arith.subi %[[END]], %[[I]]
// CHECK:         %[[SIZE:.*]] = arith.minsi %[[LEFT]], %[[STEP]]
// CHECK:         tensor.extract_slice %arg0[%[[I]], 0] [%[[SIZE]], 1024]
// CHECK:           %[[ROW:.*]] = linalg.index 0
// CHECK-NEXT:      arith.addi %[[ROW]], %[[I]]
// WHY: remark: tiled along d0 by 32 of a dynamic size
func.func @dynamic(%x: tensor<?x1024xi64>) -> tensor<?x1024xi64> {
  %a = linalg.mul ins(%x, %x : tensor<?x1024xi64>, tensor<?x1024xi64>) outs(%x : tensor<?x1024xi64>) -> tensor<?x1024xi64>
  %b = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%a : tensor<?x1024xi64>) {
  ^bb0(%out: i64):
    %i = linalg.index 0 : index
    %row = arith.index_cast %i : index to i64
    %sum = arith.addi %out, %row : i64
    linalg.yield %sum : i64
  } -> tensor<?x1024xi64>
  return %b : tensor<?x1024xi64>
}

// A step of the loop is 64 rows of the flat tensor.
// CHECK-LABEL: func @reshape
// CHECK:       scf.for %[[I:.*]] = %c0 to %c64 step %c16
// CHECK:         %[[OFFSET:.*]] = arith.muli %[[I]], %c64
// CHECK:         tensor.extract_slice %arg0[%[[OFFSET]], 0] [1024, 64]
// CHECK:         tensor.expand_shape {{.*}} tensor<1024x64xf32> into tensor<16x64x64xf32>
func.func @reshape(%x: tensor<4096x64xf32>, %init: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %empty = tensor.empty() : tensor<4096x64xf32>
  %e = linalg.exp ins(%x : tensor<4096x64xf32>) outs(%empty : tensor<4096x64xf32>) -> tensor<4096x64xf32>
  %split = tensor.expand_shape %e [[0, 1], [2]] output_shape [64, 64, 64] : tensor<4096x64xf32> into tensor<64x64x64xf32>
  %s = linalg.reduce { arith.addf } ins(%split : tensor<64x64x64xf32>) outs(%init : tensor<64x64xf32>) dimensions = [1]
  return %s : tensor<64x64xf32>
}

// An op between the members that needs a whole result moves after the loop.
// CHECK-LABEL: func @deferred
// CHECK:       %[[R:.*]]:2 = scf.for
// CHECK:         math.exp
// CHECK:         math.tanh
// CHECK:         scf.yield
// CHECK:       tensor.extract %[[R]]#0
func.func @deferred(%x: tensor<8192x64xf32>, %i: index) -> (f32, tensor<8192x64xf32>) {
  %empty = tensor.empty() : tensor<8192x64xf32>
  %e = linalg.exp ins(%x : tensor<8192x64xf32>) outs(%empty : tensor<8192x64xf32>) -> tensor<8192x64xf32>
  %element = tensor.extract %e[%i, %i] : tensor<8192x64xf32>
  %t = linalg.tanh ins(%e : tensor<8192x64xf32>) outs(%empty : tensor<8192x64xf32>) -> tensor<8192x64xf32>
  return %element, %t : f32, tensor<8192x64xf32>
}

// CHECK-LABEL: func @fits_in_cache
// CHECK-NOT:   scf.for
// WHY: remark: not tiled along d0: 2 ops have a working set of 256.0 KiB (threshold 1.0 MiB)
func.func @fits_in_cache(%x: tensor<512x64xf32>) -> tensor<512x64xf32> {
  %e = linalg.exp ins(%x : tensor<512x64xf32>) outs(%x : tensor<512x64xf32>) -> tensor<512x64xf32>
  %t = linalg.tanh ins(%e : tensor<512x64xf32>) outs(%x : tensor<512x64xf32>) -> tensor<512x64xf32>
  return %t : tensor<512x64xf32>
}

// Each tile of the product would read 4 MiB of weights.
// CHECK-LABEL: func @large_weights
// CHECK-NOT:   scf.for
// WHY: remark: not tiled: it makes run-time checks, or each loop indexes a window or needs all of a large operand
func.func @large_weights(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %h = linalg.matmul ins(%x, %x : tensor<1024x1024xf32>, tensor<1024x1024xf32>) outs(%x : tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  %t = linalg.tanh ins(%h : tensor<1024x1024xf32>) outs(%x : tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %t : tensor<1024x1024xf32>
}

// A tile of one op's rows is a tile of the other's columns, and too narrow for vectors.
// CHECK-LABEL: func @narrow_tiles
// CHECK-NOT:   scf.for
// WHY: remark: not tiled along d0: a tile of 10 has 10 contiguous elements (threshold 32)
func.func @narrow_tiles(%x: tensor<2048x2048xf64>, %y: tensor<2048x2048xf64>) -> tensor<2048x2048xf64> {
  %empty = tensor.empty() : tensor<2048x2048xf64>
  %e = linalg.add ins(%x, %y : tensor<2048x2048xf64>, tensor<2048x2048xf64>) outs(%empty : tensor<2048x2048xf64>) -> tensor<2048x2048xf64>
  %t = linalg.transpose ins(%e : tensor<2048x2048xf64>) outs(%empty : tensor<2048x2048xf64>) permutation = [1, 0]
  return %t : tensor<2048x2048xf64>
}
