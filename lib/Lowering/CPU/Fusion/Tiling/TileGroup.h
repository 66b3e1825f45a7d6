// Ops that can run one after the other on a strip of rows, then on the next.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEGROUP_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEGROUP_H

#include "TileableDims.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad::cpu {

struct Band {
  /// Grows a band from `seed`, as far along the block as it can.
  Band(const Cuts &cuts, const Cut &seed,
       const DenseSet<Operation *> &unavailable);

  bool contains(Value value) const {
    return members.contains(value.getDefiningOp());
  }
  /// The dimension along which a member computes `value` in strips.
  int64_t getDimension(Value value) const;

  /// The rows of a strip whose tensors take about `bytes`. Nothing if the whole
  /// band is not much larger, or a strip would be too thin for vectors.
  std::optional<int64_t> chooseHeight(double bytes) const;
  /// The bytes that would no longer pass through memory.
  double getSavings() const;

  llvm::MapVector<Operation *, const Cut *> members;
  /// The ops among the members that need all of some member's result.
  SetVector<Operation *> deferred;
  /// What all of the members' rows are multiples of, or else dynamic.
  int64_t rows;
  /// A tensor that has that many rows if they are dynamic, and the dimension.
  std::pair<Value, int64_t> reference;

private:
  bool accepts(const Cut &cut) const;
  double getPeakBytes() const;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEGROUP_H
