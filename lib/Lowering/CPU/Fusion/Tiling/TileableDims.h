// The ways in which an op can work on a few rows of its tensors at a time.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEABLEDIMS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEABLEDIMS_H

#include "mlir/IR/Block.h"
#include "mlir/IR/Builders.h"

namespace mlir::tad::cpu {

/// Dimensions of an op's tensors that run in step: a share of each operand's
/// gives the same share of each result's.
struct Cut {
  static constexpr int64_t uncut = -1;

  Operation *op;
  /// A dimension of each. A result that is uncut adds up over the shares.
  SmallVector<int64_t, 4> operands, results;
  /// The greatest common divisor of their sizes, unless all are dynamic.
  int64_t rows;
  /// Cuts of different ops have the same axis if tensors connect them.
  unsigned axis = 0;
};

/// The cuts of the ops in a block.
class Cuts {
public:
  explicit Cuts(Block &block);

  ArrayRef<Cut> get(Operation *op) const;
  /// Null unless `op` has exactly one cut along `axis`.
  const Cut *get(Operation *op, unsigned axis) const;

private:
  DenseMap<Operation *, SmallVector<Cut, 0>> cuts;
};

/// A copy of the op of `cut` on `parts` of its operands. `getRange` gives the
/// offset and the size of the share of a tensor's dimension.
Operation *
cloneOnShare(OpBuilder &b, const Cut &cut, ValueRange parts,
             function_ref<std::pair<OpFoldResult, OpFoldResult>(Value, int64_t)>
                 getRange);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEABLEDIMS_H
