// The dimensions along which an op can compute one tile at a time.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEABLEDIMS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEABLEDIMS_H

#include "mlir/IR/Block.h"
#include "mlir/IR/Builders.h"

namespace mlir::tad::cpu {

/// One way to tile an op: a dimension of each of its tensors, such that a tile
/// of the operands gives the same tile of the results. For a generic these are
/// the dimensions that one loop indexes:
///
///   C[i, j] += A[i, k] * B[k, j]    operandDims          resultDims
///     along i                       0, untiled, 0        0
///     along k                       1, 0, untiled        untiled
///
/// Reshapes and slices have them too, so a tile can pass through those.
struct TileableDim {
  /// Each tile needs all of such an operand, and adds to all of such a result.
  static constexpr int64_t untiled = -1;

  Operation *op;
  SmallVector<int64_t, 4> operandDims, resultDims;
  /// The number of equal parts into which all these dimensions divide: the
  /// greatest common divisor of their sizes, which differ only across a
  /// reshape. `ShapedType::kDynamic` if the sizes are dynamic.
  int64_t extent;
  /// The dimensions of two ops have the same axis if a chain of tensors
  /// connects them. A network's batch is one axis, from its input to its loss.
  unsigned axis = 0;
};

/// Finds the tileable dimensions of the ops in a block, and their axes.
class TileableDims {
public:
  explicit TileableDims(Block &block);

  ArrayRef<TileableDim> get(Operation *op) const;
  /// Null unless `op` has exactly one dimension on `axis`.
  const TileableDim *get(Operation *op, unsigned axis) const;

private:
  DenseMap<Operation *, SmallVector<TileableDim, 0>> dimsOf;
};

/// For the dimension of a generic, the loop that indexes it.
unsigned getLoop(const TileableDim &dim);

/// Where the current tile lies along a dimension of a tensor.
struct TileRange {
  OpFoldResult offset, size;
};

/// Clones the op of `dim` to compute one tile from the tiles `operands`.
Operation *cloneOnTile(OpBuilder &b, const TileableDim &dim,
                       ValueRange operands,
                       function_ref<TileRange(Value, int64_t)> getRange);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEABLEDIMS_H
