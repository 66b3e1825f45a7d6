// Builds the loop over tiles for a group of ops.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILELOOP_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILELOOP_H

#include "TileGroup.h"

namespace mlir::tad::cpu {

/// Builds an `scf.for` after the last member of `group`, which computes the
/// members `tileSize` steps of the extent at a time, and gives its results to
/// their other users. The members stay, for the caller to erase.
void buildTileLoop(const TileGroup &group, int64_t tileSize);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_TILING_TILELOOP_H
