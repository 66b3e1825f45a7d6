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

// CHECK-LABEL: @padded_rows
func.func @padded_rows(%x: tensor<?x4xf64>, %zero: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?x4xf64>
  %y = tensor.pad %x low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f64
  } : tensor<?x4xf64> to tensor<?x4xf64>
  // CHECK: scf.for
  scf.for %i = %c0 to %n step %c1 {
    %two_on = affine.apply affine_map<(i) -> (i + 2)>(%i)
    // CHECK: tensor.extract
    %inside = tensor.extract %y[%two_on, %c0] : tensor<?x4xf64>
    %three_on = affine.apply affine_map<(i) -> (i + 3)>(%i)
    // CHECK: cf.assert
    %outside = tensor.extract %y[%three_on, %c0] : tensor<?x4xf64>
  }
  return
}

// The product is computed anew for each check, and is still one size.
// CHECK-LABEL: @collapsed
func.func @collapsed(%x: tensor<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf64> into !vector
  %n = tensor.dim %y, %c0 : !vector
  scf.for %i = %c0 to %n step %c1 {
    %element = tensor.extract %y[%i] : !vector
  }
  return
}

// Where `%n` has been checked to be a size, `%n - 1` cannot wrap. Elsewhere, `%n` may be anything.
// CHECK-LABEL: @checked_size
func.func @checked_size(%n: index, %condition: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.if %condition {
    // CHECK: cf.assert {{.*}} is negative
    // CHECK: cf.assert {{.*}} "out of memory
    %y = tensor.empty(%n) : !vector
    %last = arith.subi %n, %c1 : index
    scf.for %i = %c0 to %last step %c1 {
      %element = tensor.extract %y[%i] : !vector
    }
  }
  %next = arith.addi %n, %c1 : index
  // CHECK: cf.assert {{.*}} divided by zero
  %quotient = arith.divui %c1, %next : index
  return
}

// The state has the size of `%x` only until the branch replaces it.
// CHECK-LABEL: @changing_size
func.func @changing_size(%x: !vector, %other: !vector, %keep: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !vector
  scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> !vector {
    // CHECK: cf.assert
    %element = tensor.extract %state[%i] : !vector
    %next = scf.if %keep -> !vector {
      scf.yield %state : !vector
    } else {
      scf.yield %other : !vector
    }
    scf.yield %next : !vector
  }
  return
}

// CHECK-LABEL: @clamped_scatter
func.func @clamped_scatter(%x: tensor<9xf64>, %into: tensor<4xf64>, %ids: tensor<9xindex>) -> tensor<4xf64> {
  %last = arith.constant 3 : index
  %clamped = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%ids : tensor<9xindex>) {
  ^bb0(%id: index):
    %at = arith.minsi %id, %last : index
    linalg.yield %at : index
  } -> tensor<9xindex>
  %y = tad.scatter_add %x into %into[%clamped] coordinates [-1] index_dims [0]
      : (tensor<9xf64>, tensor<4xf64>, tensor<9xindex>) -> tensor<4xf64>
  return %y : tensor<4xf64>
}

// CHECK-LABEL: @scatter_clamped_too_high
// CHECK: cf.assert
func.func @scatter_clamped_too_high(%x: tensor<9xf64>, %into: tensor<4xf64>, %ids: tensor<9xindex>) -> tensor<4xf64> {
  %last = arith.constant 4 : index
  %clamped = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%ids : tensor<9xindex>) {
  ^bb0(%id: index):
    %at = arith.minsi %id, %last : index
    linalg.yield %at : index
  } -> tensor<9xindex>
  %y = tad.scatter_add %x into %into[%clamped] coordinates [-1] index_dims [0]
      : (tensor<9xf64>, tensor<4xf64>, tensor<9xindex>) -> tensor<4xf64>
  return %y : tensor<4xf64>
}
