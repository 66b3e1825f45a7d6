// RUN: tensor-opt %s --tad-insert-checks | FileCheck %s --implicit-check-not=cf.assert

!vector = tensor<?xf64>
#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @loop
func.func @loop(%x: !vector) -> !vector {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !vector
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%state = %x) -> !vector {
    %before = arith.subi %i, %c1 : index
    %element = tensor.extract %state[%before] : !vector
    %prefix = tensor.extract_slice %x[0][%i][1] : !vector to !vector
    %next = tensor.insert %element into %state[%i] : !vector
    scf.yield %next : !vector
  }
  return %y : !vector
}

// CHECK-LABEL: @off_by_one
func.func @off_by_one(%x: !vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !vector
  scf.for %i = %c0 to %n step %c1 {
    %after = arith.addi %i, %c1 : index
    %isInside = arith.cmpi slt, %after, %n : index
    // CHECK: scf.if
    scf.if %isInside {
      %guarded = tensor.extract %x[%after] : !vector
    // CHECK: else
    } else {
      // The second read is covered by the first one's check.
      // CHECK: cf.assert
      %first = tensor.extract %x[%after] : !vector
      %second = tensor.extract %x[%after] : !vector
    }
  }
  return
}

// CHECK-LABEL: @reverse
func.func @reverse(%x: !vector) -> !vector {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !vector
  %empty = tensor.empty(%n) : !vector
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : !vector) outs(%empty : !vector) {
  ^bb0(%in: f64, %out: f64):
    %i = linalg.index 0 : index
    %j = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%n]
    %element = tensor.extract %x[%j] : !vector
    linalg.yield %element : f64
  } -> !vector
  return %y : !vector
}

// CHECK-LABEL: @clamped
func.func @clamped(%x: tensor<10xf64>, %start: i32) -> tensor<3xf64> {
  %c0 = arith.constant 0 : i32
  %c7 = arith.constant 7 : i32
  %above = arith.maxsi %start, %c0 : i32
  %within = arith.minsi %above, %c7 : i32
  %offset = arith.index_cast %within : i32 to index
  %y = tensor.extract_slice %x[%offset][3][1] : tensor<10xf64> to tensor<3xf64>
  return %y : tensor<3xf64>
}

// Each id is checked once, outside the kernel.
// CHECK-LABEL: @lookup
// CHECK:       scf.for
// CHECK-NOT:   scf.for
// CHECK:         cf.assert {{.*}} "an index is out of range in dimension 0 of tensor<10x64xf64>"
// CHECK:       linalg.generic
func.func @lookup(%table: tensor<10x64xf64>, %ids: tensor<5xi32>) -> tensor<5x64xf64> {
  %empty = tensor.empty() : tensor<5x64xf64>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<5xi32>) outs(%empty : tensor<5x64xf64>) {
  ^bb0(%id: i32, %out: f64):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<10x64xf64>
    linalg.yield %element : f64
  } -> tensor<5x64xf64>
  return %rows : tensor<5x64xf64>
}

// Narrow arithmetic needs no check where it cannot wrap.
// CHECK-LABEL: @nibbles
func.func @nibbles(%x: tensor<226xf64>, %k: i16) -> f64 {
  %c15 = arith.constant 15 : i16
  %nibble = arith.andi %k, %c15 : i16
  %square = arith.muli %nibble, %nibble : i16
  %i = arith.index_cast %square : i16 to index
  %y = tensor.extract %x[%i] : tensor<226xf64>
  return %y : f64
}
