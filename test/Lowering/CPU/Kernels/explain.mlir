// Each decision about a kernel is a remark at its op.

// DEFINE: %{explain} = tensor-opt %s --split-input-file --tad-cpu-prepare -o /dev/null
// DEFINE: %{target} = triple=x86_64-linux-gnu cpu=haswell
// RUN: %{explain} --tad-cpu-bufferize="%{target} explain" 2>&1 | FileCheck %s
// RUN: %{explain} --tad-cpu-bufferize="%{target} explain threads=4" 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: %{explain} --tad-cpu-bufferize="%{target} threads=4" 2>&1 | count 0

func.func @product(%a: tensor<120x3000xf32>, %b: tensor<3000x256xf32>) -> tensor<120x256xf32> {
  %zeros = arith.constant dense<0.0> : tensor<120x256xf32>
  // CHECK: explain.mlir:[[#@LINE+10]]:8: remark: contract_120x3000x256xf32 is a contraction with M = 120, N = 256 and K = 3000:
  // CHECK-SAME: along loop 2 as N, a multiply-add costs 0.126 vector instructions
  // CHECK: has a register tile of 6 x 16: 12 of the 16 registers accumulate 8 lanes each
  // CHECK: cuts loop 1 of K into blocks of 1000: a panel of 62.5 KiB stays in the cache
  // CHECK: does not pack lhs: it is not column-major
  // CHECK: packs rhs: a panel serves 120 rows, and its own rows are 256 elements apart;
  // CHECK-SAME: packing pays from 96 rows and 128 elements
  // THREADS: contract_120x3000x256xf32 divides loop 0 between 4 threads: it has 92160000 iterations,
  // THREADS-SAME: and threads pay from 128000;
  // THREADS-SAME: 0.25 by loop 0, 0.27 by loop 1, 0.38 by loop 2
  %c = linalg.matmul ins(%a, %b : tensor<120x3000xf32>, tensor<3000x256xf32>)
                     outs(%zeros : tensor<120x256xf32>) -> tensor<120x256xf32>
  return %c : tensor<120x256xf32>
}

// -----

// CHECK: packs lhs: a step of K moves 528 B in it, and it serves 4.0 panels; packing pays from 512 B and 4 panels
// CHECK: does not pack rhs: a panel serves 132 rows, and its own rows are 64 elements apart
func.func @transposed_lhs(%a: tensor<512x132xf32>, %b: tensor<512x64xf32>) -> tensor<132x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<132x64xf32>
  %c = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<512x132xf32>, tensor<512x64xf32>) outs(%zeros : tensor<132x64xf32>) -> tensor<132x64xf32>
  return %c : tensor<132x64xf32>
}

// -----

// The copy that packs is a kernel too.
// CHECK: shares its microkernel with other sizes: it has 4096 multiply-adds, and one of its own pays from 16384
// CHECK: packs rhs: its columns are 16 elements apart
// CHECK: copy_16x16xf32 transposes tiles of 8 x 8 in registers: its source is contiguous along loop
// THREADS: contract_16x16x16xf32 runs on one thread: it has 4096 iterations, and threads pay from 128000
func.func @transposed_rhs(%a: tensor<16x16xf32>, %b: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
  %c = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<16x16xf32>, tensor<16x16xf32>) outs(%zeros : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

// CHECK: contract_Nx256xf32 gets no register tile:
// CHECK: contract_Nx256xf32 vectorizes loop 1 with 32 lanes, of which a register holds 8:
// CHECK-SAME: instructions for each iteration are 6.00 if scalar, 2.63 along loop 0, 0.78 along loop 1
// THREADS: contract_Nx256xf32 divides loop 0 between 4 threads if it is large at run time: it has ? iterations
func.func @matrix_vector(%a: tensor<?x256xf32>, %x: tensor<256xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = linalg.matvec ins(%a, %x : tensor<?x256xf32>, tensor<256xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

// CHECK: reduce_100000xf32 stays scalar: instructions for each iteration are 5.00 if scalar, loop 0 must run in order
// THREADS: reduce_100000xf32 runs on one thread: no division takes under 0.80 of the time (loop 0 must run in order)
func.func @recurrence(%x: tensor<100000xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.reduce ins(%x : tensor<100000xf32>) outs(%start : tensor<f32>) dimensions = [0] (%a: f32, %old: f32) {
    %scaled = arith.mulf %old, %a : f32
    %new = arith.addf %scaled, %a : f32
    linalg.yield %new : f32
  }
  return %y : tensor<f32>
}

// -----

// THREADS: map_100000xf32 runs on one thread: its body holds a check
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

// CHECK: map_64xf32 vectorizes loop 0
// CHECK: map_64xf32 is not compiled again: it equals @tad.kernel.map_64xf32.1
func.func @twice(%x: tensor<64xf32>, %y: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %a = linalg.negf ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  %b = linalg.negf ins(%y : tensor<64xf32>) outs(%y : tensor<64xf32>) -> tensor<64xf32>
  return %a, %b : tensor<64xf32>, tensor<64xf32>
}
