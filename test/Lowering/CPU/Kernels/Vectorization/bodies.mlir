// How the ops of a body become vector ops.

// RUN: tensor-opt %s --split-input-file --tad-cpu-prepare \
// RUN:   --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s

// An index that is linear in the vectorized loop makes a load, forwards or backwards.
// CHECK-LABEL: func.func @linear
//   CHECK-NOT:   gather
//       CHECK:   %[[LOADED:.*]] = llvm.load {{.*}} -> vector<8xf32>
//       CHECK:   vector.shuffle %[[LOADED]], %[[LOADED]] [7, 6, 5, 4, 3, 2, 1, 0]
//   CHECK-NOT:   gather
func.func @linear(%x: tensor<?xf32>, %last: index) -> tensor<64xf32> {
  %y = tensor.generate {
  ^bb0(%i: index):
    %j = arith.subi %last, %i : index
    %a = tensor.extract %x[%j] : tensor<?xf32>
    tensor.yield %a : f32
  } : tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// In a lookup of rows, the row is the same in all lanes, and is loaded outside their loop.
// CHECK-LABEL: func.func @uniform
//       CHECK:   scf.for
//       CHECK:     llvm.load {{.*}} -> i32
//       CHECK:     scf.for {{.*}} step %c8
//   CHECK-NOT:       gather
//       CHECK:       llvm.load {{.*}} -> vector<8xf32>
func.func @uniform(%table: tensor<10x64xf32>, %ids: tensor<5xi32>) -> tensor<5x64xf32> {
  %empty = tensor.empty() : tensor<5x64xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<5xi32>) outs(%empty : tensor<5x64xf32>) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %a = tensor.extract %table[%row, %column] : tensor<10x64xf32>
    linalg.yield %a : f32
  } -> tensor<5x64xf32>
  return %rows : tensor<5x64xf32>
}

// -----

// A varying index makes a gather, and a varying branch a mask. The branch is skipped if no
// lane takes it.
// CHECK-LABEL: func.func @varying
//       CHECK:   %[[MASK:.*]] = arith.cmpi sge, {{.*}} : vector<8xi32>
//       CHECK:   %[[ANY:.*]] = vector.reduction <or>, %[[MASK]]
//       CHECK:   %[[THEN:.*]] = scf.if %[[ANY]]
//       CHECK:     llvm.intr.masked.gather %{{.*}}, %[[MASK]],
//       CHECK:   arith.select %[[MASK]], %[[THEN]],
func.func @varying(%table: tensor<?xf32>, %ids: tensor<64xi32>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %y = linalg.map ins(%ids : tensor<64xi32>) outs(%init : tensor<64xf32>) (%id: i32, %out: f32) {
    %c0 = arith.constant 0 : i32
    %isValid = arith.cmpi sge, %id, %c0 : i32
    %value = scf.if %isValid -> f32 {
      %i = arith.index_cast %id : i32 to index
      %a = tensor.extract %table[%i] : tensor<?xf32>
      %b = math.exp %a : f32
      %c = math.log %b : f32
      scf.yield %c : f32
    } else {
      %zero = arith.constant 0.0 : f32
      scf.yield %zero : f32
    }
    linalg.yield %value : f32
  }
  return %y : tensor<64xf32>
}

// -----

// Where a bounds test holds in all lanes, a version of the body without masks runs.
// CHECK-LABEL: func.func @interior
//       CHECK:   scf.for
//       CHECK:     scf.if
//   CHECK-NOT:       masked
//       CHECK:       llvm.load {{.*}} -> vector<8xf32>
//       CHECK:     else
//       CHECK:       llvm.intr.masked.load
func.func @interior(%x: tensor<?xf32>, %n: index) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %y = tensor.generate {
  ^bb0(%i: index):
    %isInside = arith.cmpi ult, %i, %n : index
    %value = scf.if %isInside -> f32 {
      %a = tensor.extract %x[%i] : tensor<?xf32>
      scf.yield %a : f32
    } else {
      scf.yield %zero : f32
    }
    tensor.yield %value : f32
  } : tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// The lanes past the end neither fail a check nor divide by zero.
// CHECK-LABEL: func.func @idle_lanes
//       CHECK:   %[[MASK:.*]] = arith.constant dense<[true, true, true, true, true, false, false, false]>
//       CHECK:   %[[FAILS:.*]] = arith.andi %[[MASK]],
//       CHECK:   vector.reduction <or>, %[[FAILS]]
//       CHECK:   cf.assert
//       CHECK:   %[[DIVISOR:.*]] = arith.select %[[MASK]],
//       CHECK:   arith.divui %{{.*}}, %[[DIVISOR]]
func.func @idle_lanes(%x: tensor<5xi32>, %y: tensor<5xi32>) -> tensor<5xi32> {
  %z = linalg.map ins(%x, %y : tensor<5xi32>, tensor<5xi32>) outs(%x : tensor<5xi32>) (%a: i32, %b: i32, %out: i32) {
    %c0 = arith.constant 0 : i32
    %isDivisor = arith.cmpi ne, %b, %c0 : i32
    cf.assert %isDivisor, "division by zero"
    %q = arith.divui %a, %b : i32
    linalg.yield %q : i32
  }
  return %z : tensor<5xi32>
}

// -----

// Nor do they change a partial result.
// CHECK-LABEL: func.func @idle_accumulators
//       CHECK:   %[[IDENTITY:.*]] = arith.constant dense<1.000000e+00> : vector<8xf32>
//       CHECK:   %[[PRODUCT:.*]] = arith.mulf
//       CHECK:   arith.select %{{.*}}, %[[PRODUCT]], %[[IDENTITY]]
func.func @idle_accumulators(%x: tensor<7xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.reduce {arith.mulf} ins(%x : tensor<7xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// -----

// The offsets into a tensor of a known size take 32 bits.
// CHECK-LABEL: func.func @narrow_offsets
//       CHECK:   %[[LANES:.*]] = llvm.getelementptr {{.*}} : (!llvm.ptr, vector<8xi32>)
//       CHECK:   llvm.intr.masked.gather %[[LANES]],
func.func @narrow_offsets(%table: tensor<100xf32>, %ids: tensor<64xindex>, %init: tensor<64xf32>) -> tensor<64xf32> {
  %y = linalg.map ins(%ids : tensor<64xindex>) outs(%init : tensor<64xf32>) (%i: index, %out: f32) {
    %a = tensor.extract %table[%i] : tensor<100xf32>
    %b = math.exp %a : f32
    linalg.yield %b : f32
  }
  return %y : tensor<64xf32>
}
