// An op for each set of patterns that the pass applies. It fails if any op is left.

// RUN: tensor-opt %s --tad-loops-to-llvm | FileCheck %s --implicit-check-not=unrealized_conversion_cast

!row = vector<4xf32>
!matrix = vector<2x4xf32>

// The remainder is split off first, since negating the lowest index would overflow.
// CHECK-LABEL: llvm.func @affine_ceildiv
//       CHECK:   llvm.srem
func.func @affine_ceildiv(%i: index) -> index {
  %j = affine.apply affine_map<(i) -> (i ceildiv 3)>(%i)
  return %j : index
}

// CHECK-LABEL: llvm.func @delinearize
//       CHECK:   llvm.srem
func.func @delinearize(%i: index) -> (index, index) {
  %j:2 = affine.delinearize_index %i into (3, 5) : index, index
  return %j#0, %j#1 : index, index
}

// CHECK-LABEL: llvm.func @integers
//       CHECK:   llvm.cond_br
//       CHECK:   llvm.udiv
//       CHECK:   llvm.xor
func.func @integers(%a: index, %b: index) -> index {
  %power = math.ipowi %a, %b : index
  %quotient = arith.ceildivui %power, %b : index
  %mixed = index.xor %quotient, %a
  return %mixed : index
}

// CHECK-LABEL: llvm.func @intrinsic
//       CHECK:   llvm.intr.sqrt
//       CHECK:   llvm.mlir.poison
func.func @intrinsic(%x: f32) -> (f32, f32) {
  %root = math.sqrt %x : f32
  %poison = ub.poison : f32
  return %root, %poison : f32, f32
}

// CHECK-LABEL: llvm.func @scaled
//       CHECK:   llvm.fmul
func.func @scaled(%x: f16, %scale: f8E8M0FNU) -> f32 {
  %y = arith.scaling_extf %x, %scale : f16, f8E8M0FNU to f32
  return %y : f32
}

// CHECK-LABEL: llvm.func @exponent
//       CHECK:   llvm.lshr
func.func @exponent(%x: f32) -> f8E8M0FNU {
  %y = arith.truncf %x : f32 to f8E8M0FNU
  return %y : f8E8M0FNU
}

// CHECK-LABEL: llvm.func @reshape
//   CHECK-NOT:   llvm.cond_br
//       CHECK:   llvm.return
func.func @reshape(%buffer: memref<?xf32>, %shape: memref<2xi32>) -> memref<?x?xf32> {
  %matrix = memref.reshape %buffer(%shape) : (memref<?xf32>, memref<2xi32>) -> memref<?x?xf32>
  return %matrix : memref<?x?xf32>
}

// CHECK-LABEL: llvm.func @realloc
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   llvm.call @free
func.func @realloc(%buffer: memref<?xf32>, %n: index) -> memref<?xf32> {
  %larger = memref.realloc %buffer(%n) : memref<?xf32> to memref<?xf32>
  return %larger : memref<?xf32>
}

// CHECK-LABEL: llvm.func @read_matrix
// CHECK-COUNT-2: llvm.load {{.*}} -> vector<4xf32>
func.func @read_matrix(%buffer: memref<8x8xf32>, %i: index, %padding: f32) -> !matrix {
  %y = vector.transfer_read %buffer[%i, %i], %padding {in_bounds = [true, true]} : memref<8x8xf32>, !matrix
  return %y : !matrix
}

// CHECK-LABEL: llvm.func @read_column
//       CHECK:   llvm.load {{.*}} -> f32
func.func @read_column(%buffer: memref<8x8xf32>, %i: index, %padding: f32) -> !row {
  %y = vector.transfer_read %buffer[%i, %i], %padding {permutation_map = affine_map<(i, j) -> (i)>}
      : memref<8x8xf32>, !row
  return %y : !row
}

// CHECK-LABEL: llvm.func @read_past_the_end
//       CHECK:   llvm.intr.masked.load
func.func @read_past_the_end(%buffer: memref<?xf32>, %i: index, %padding: f32) -> !row {
  %y = vector.transfer_read %buffer[%i], %padding : memref<?xf32>, !row
  return %y : !row
}

// CHECK-LABEL: llvm.func @dynamic_row
//       CHECK:   llvm.select
func.func @dynamic_row(%x: !matrix, %i: index) -> !row {
  %y = vector.extract %x[%i] : !row from !matrix
  return %y : !row
}

// A broadcast to the same type keeps every lane.
// CHECK-LABEL: llvm.func @no_broadcast
//  CHECK-NEXT:   llvm.return %arg0
func.func @no_broadcast(%x: !row) -> !row {
  %y = vector.broadcast %x : !row to !row
  return %y : !row
}

// CHECK-LABEL: llvm.func @broadcast
// CHECK-COUNT-2: llvm.insertvalue %arg0
func.func @broadcast(%x: !row) -> !matrix {
  %y = vector.broadcast %x : !row to !matrix
  return %y : !matrix
}

// CHECK-LABEL: llvm.func @bitcast
// CHECK-COUNT-2: llvm.bitcast
func.func @bitcast(%x: !matrix) -> vector<2x8xi16> {
  %y = vector.bitcast %x : !matrix to vector<2x8xi16>
  return %y : vector<2x8xi16>
}

// CHECK-LABEL: llvm.func @outer_product
// CHECK-COUNT-2: llvm.fmul
func.func @outer_product(%x: vector<2xf32>, %y: !row) -> !matrix {
  %z = vector.outerproduct %x, %y : vector<2xf32>, !row
  return %z : !matrix
}

// CHECK-LABEL: llvm.func @gather
// CHECK-COUNT-2: llvm.intr.masked.gather
func.func @gather(%buffer: memref<?xf32>, %i: index, %offsets: vector<2x4xi32>, %mask: vector<2x4xi1>,
                  %other: !matrix) -> !matrix {
  %y = vector.gather %buffer[%i][%offsets], %mask, %other
      : memref<?xf32>, vector<2x4xi32>, vector<2x4xi1>, !matrix into !matrix
  return %y : !matrix
}

// CHECK-LABEL: llvm.func @interleave
// CHECK-COUNT-2: llvm.shufflevector
func.func @interleave(%x: !matrix, %y: !matrix) -> vector<2x8xf32> {
  %z = vector.interleave %x, %y : !matrix -> vector<2x8xf32>
  return %z : vector<2x8xf32>
}

// CHECK-LABEL: llvm.func @masks
//       CHECK:   llvm.icmp {{.*}} : vector<4xi64>
func.func @masks(%rows: index, %columns: index) -> vector<2x4xi1> {
  %mask = vector.create_mask %rows, %columns : vector<2x4xi1>
  return %mask : vector<2x4xi1>
}

// CHECK-LABEL: llvm.func @slice
//       CHECK:   llvm.shufflevector {{.*}} [1, 2]
func.func @slice(%x: !row) -> vector<2xf32> {
  %y = vector.extract_strided_slice %x {offsets = [1], sizes = [2], strides = [1]} : !row to vector<2xf32>
  return %y : vector<2xf32>
}

// CHECK-LABEL: llvm.func @fma
// CHECK-COUNT-2: llvm.intr.fmuladd
func.func @fma(%x: !matrix) -> !matrix {
  %y = vector.fma %x, %x, %x : !matrix
  return %y : !matrix
}

// CHECK-LABEL: llvm.func @shape_cast
//       CHECK:   llvm.shufflevector
func.func @shape_cast(%x: !matrix) -> vector<8xf32> {
  %y = vector.shape_cast %x : !matrix to vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: llvm.func @step
//       CHECK:   dense<[0, 1, 2, 3]>
func.func @step() -> vector<4xindex> {
  %y = vector.step : vector<4xindex>
  return %y : vector<4xindex>
}

// CHECK-LABEL: llvm.func @transpose
//       CHECK:   llvm.return {{.*}} : !llvm.array<4 x vector<2xf32>>
func.func @transpose(%x: !matrix) -> vector<4x2xf32> {
  %y = vector.transpose %x, [1, 0] : !matrix to vector<4x2xf32>
  return %y : vector<4x2xf32>
}

// CHECK-LABEL: llvm.func @elements
//       CHECK:   llvm.extractelement
//       CHECK:   llvm.insertelement
func.func @elements(%x: vector<2x2xf32>) -> vector<2x2xf32> {
  %e:4 = vector.to_elements %x : vector<2x2xf32>
  %y = vector.from_elements %e#3, %e#2, %e#1, %e#0 : vector<2x2xf32>
  return %y : vector<2x2xf32>
}
