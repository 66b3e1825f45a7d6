// Workarounds for upstream's folds, canonicalization patterns and CSE. Each
// definition describes its bug, and names its reproducer in
// test/Dialect/Workarounds.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_CANONICALIZATION_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_CANONICALIZATION_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

// Guards: each says whether the rewrites that ChosenRewrites.cpp lists with it
// are sound for `op`.
bool composesNoDivision(Operation *op);
bool hasNoOverflowFlags(Operation *op);
bool castsThroughWideType(Operation *op);
bool hasNoEffects(Operation *op);
bool writesEachElementOnce(Operation *op);
bool hasRightTripCount(Operation *op);
bool hasStaticShapes(Operation *op);
bool hasNoPoisonOperand(Operation *op);
bool readsInRange(Operation *op);
bool listsOnlyDynamicSizes(Operation *op);

/// Folds constants and casts into rank-reducing slices, ahead of upstream's
/// patterns.
void populateRankReducingSlicePatterns(RewritePatternSet &patterns);

/// Removes the ops on tensors whose types have a size of 0.
void populateZeroSizeTensorPatterns(RewritePatternSet &patterns);

/// Rewrites the ops under `root` that `createOrFold`, the builders of composed
/// affine maps or CSE would miscompile. No guard can stop those.
void prepareForFoldingAndCSE(Operation *root);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_CANONICALIZATION_H
