// Large kernels are divided between threads.

// DEFINE: %{lower} = tensor-opt %s --split-input-file --tad-cpu-prepare
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell threads=4" | FileCheck %s
// RUN: %{lower} --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | not grep scf.parallel

// CHECK-LABEL: func.func @large
//       CHECK:   scf.parallel (%[[THREAD:.*]]) = (%c0{{.*}}) to (%c4{{.*}})
//       CHECK:     arith.muli %[[THREAD]], %c25000
//       CHECK:     call @tad.kernel.map_25000xf32
func.func @large(%x: tensor<100000xf32>) -> tensor<100000xf32> {
  %y = linalg.negf ins(%x : tensor<100000xf32>) outs(%x : tensor<100000xf32>) -> tensor<100000xf32>
  return %y : tensor<100000xf32>
}

// -----

// CHECK-LABEL: func.func @small
//   CHECK-NOT:   scf.parallel
//       CHECK:   call @tad.kernel.map_4000xf32
func.func @small(%x: tensor<4000xf32>) -> tensor<4000xf32> {
  %y = linalg.negf ins(%x : tensor<4000xf32>) outs(%x : tensor<4000xf32>) -> tensor<4000xf32>
  return %y : tensor<4000xf32>
}

// -----

// A chunk of 25001 is rounded up to whole vectors.
// CHECK-LABEL: func.func @uneven
//       CHECK:   scf.parallel (%[[THREAD:.*]]) =
//       CHECK:     arith.muli %[[THREAD]], %c25008
func.func @uneven(%x: tensor<100001xf32>) -> tensor<100001xf32> {
  %y = linalg.negf ins(%x : tensor<100001xf32>) outs(%x : tensor<100001xf32>) -> tensor<100001xf32>
  return %y : tensor<100001xf32>
}

// -----

// CHECK-LABEL: func.func @dynamic
//       CHECK:   %[[LARGE:.*]] = arith.cmpi sge
//       CHECK:   scf.if %[[LARGE]]
//       CHECK:     scf.parallel
//       CHECK:   else
//  CHECK-NEXT:     call @tad.kernel.map_Nxf32
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.negf ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// Each thread sums a quarter, and a second kernel adds the four partial sums.
// CHECK-LABEL: func.func @sum
//       CHECK:   scf.parallel
//       CHECK:     call @tad.kernel.reduce_25000xf32
//       CHECK:   call @tad.kernel.reduce_4xf32.{{[0-9]+}}(%[[PARTIALS:[^,]*]],
//       CHECK:   llvm.call @free(%[[PARTIALS]])
func.func @sum(%x: tensor<100000xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce {arith.addf} ins(%x : tensor<100000xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

// Two rows would leave two threads idle, so the columns are divided.
// CHECK-LABEL: func.func @inner_loop
//       CHECK:   scf.parallel
//       CHECK:     call @tad.kernel.reduce_2x25000xf32
func.func @inner_loop(%x: tensor<2x100000xf32>) -> tensor<2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<2x100000xf32>) outs(%zeros : tensor<2xf32>) dimensions = [1]
  return %sums : tensor<2xf32>
}

// -----

// A failed check could not leave an OpenMP region.
// CHECK-LABEL: func.func @checked
//   CHECK-NOT:   scf.parallel
//       CHECK:   call @tad.kernel.map_100000xf32
func.func @checked(%x: tensor<100000xf32>) -> tensor<100000xf32> {
  %y = linalg.map ins(%x : tensor<100000xf32>) outs(%x : tensor<100000xf32>) (%a: f32, %out: f32) {
    %isNumber = arith.cmpf ord, %a, %a : f32
    cf.assert %isNumber, "not a number"
    %b = arith.negf %a : f32
    linalg.yield %b : f32
  }
  return %y : tensor<100000xf32>
}

// -----

// Were the rows divided, each thread would fetch all of the large factor.
// CHECK-LABEL: func.func @wide_product
//       CHECK:   scf.parallel
//       CHECK:     call @tad.kernel.contract_256x512x2048xf32
func.func @wide_product(%a: tensor<256x512xf32>, %b: tensor<512x8192xf32>, %c: tensor<256x8192xf32>) -> tensor<256x8192xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<256x512xf32>, tensor<512x8192xf32>) outs(%c : tensor<256x8192xf32>) -> tensor<256x8192xf32>
  return %y : tensor<256x8192xf32>
}
