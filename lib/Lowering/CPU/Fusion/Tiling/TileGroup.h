// Chooses the ops that share a loop over tiles, and the size of the tiles.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEGROUP_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEGROUP_H

#include "Lowering/CPU/Explain.h"
#include "TileableDims.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad::cpu {

/// Ops of one block that can all run on one tile before any runs on the next,
/// because each needs only the current tile of the others' results.
struct TileGroup {
  /// Grows a group from the generic of `root`, down the block and along the
  /// axis of `root`. It takes no op that is in `alreadyTiled`.
  TileGroup(const TileableDims &dims, const TileableDim &root,
            const DenseSet<Operation *> &alreadyTiled);

  /// Whether `value` is the result of a member.
  bool computes(Value value) const {
    return members.contains(value.getDefiningOp());
  }
  /// The dimension along which a member tiles its result `value`.
  int64_t getTiledDim(Value value) const;

  /// The most bytes that the members' tensors take at once, without tiling.
  double getWorkingSet() const;
  /// The bytes that tiling keeps from going to or coming from memory.
  double getSavedTraffic() const;
  /// The tile size, out of `extent`, that gives a working set of about
  /// `cacheSize` bytes. Nothing if tiling does not pay.
  std::optional<int64_t> chooseTileSize(double cacheSize,
                                        Explainer explain) const;

  /// The dimension from which the group has grown.
  const TileableDim *root;
  /// In the order of the block.
  llvm::MapVector<Operation *, const TileableDim *> members;
  /// The other ops between the first and the last member that need all of some
  /// member's result. They have to move after the loop.
  SetVector<Operation *> deferred;
  /// The range of the loop: the greatest common divisor of the members'
  /// extents, or `ShapedType::kDynamic`.
  int64_t extent;
  /// A tensor and a dimension of it, whose size is `extent` if that is dynamic.
  std::pair<Value, int64_t> extentSource;

private:
  bool canJoin(const TileableDim &candidate) const;
  void grow(const TileableDims &dims,
            const DenseSet<Operation *> &alreadyTiled);
  void dropIsolatedMembers();
  double getShortestRun(int64_t tileSize, double minBytes) const;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILEGROUP_H
