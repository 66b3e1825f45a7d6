// The rewrites on tensors, from which the passes are composed.

#ifndef TENSORAD_LOWERING_CPU_TENSORS_STEPS_H
#define TENSORAD_LOWERING_CPU_TENSORS_STEPS_H

#include "tensorad/Dialect/Ops.h"

namespace mlir::tad::cpu {

/// Whether the back end has kernels for the elements of every tensor.
bool hasSupportedTypes(ModuleOp module);

/// Merges common subexpressions and erases what is dead.
void cleanUp(ModuleOp module);

/// Replaces `op` with loops over its indices that each update one window.
void decomposeScatter(RewriterBase &rewriter, ScatterAddOp op);

/// Moves invariant ops out of loops, if they cannot read out of bounds.
void hoistInvariants(ModuleOp module);

/// Moves each `tensor.insert_slice` down to its first user, so that it does not
/// stand between ops that could fuse.
void sinkInsertions(Block &block);

/// Moves each `tensor.insert_slice` up to the kernel that computes its source,
/// which can then write straight into the slice.
void hoistInsertions(Block &block);

/// Folds broadcasts, transposes and the like into each of their users.
void foldCheapProducers(ModuleOp module);

/// Merges the generics of `block` that can share one loop nest.
void fuseGroups(Block &block);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LOWERING_CPU_TENSORS_STEPS_H
