// The rewrites on tensors, from which the passes are composed.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_STEPS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_STEPS_H

#include "Lowering/CPU/Explain.h"
#include "tensorad/Dialect/Ops.h"

namespace mlir::tad::cpu {

/// A tensor for whose type the back end has no kernels, or null.
Value findUnsupportedTensor(ModuleOp module);

/// Whether `root`, or an op in it, takes or gives a tensor.
bool involvesTensors(Operation *root);

/// Merges common subexpressions and erases what is dead.
void cleanUp(ModuleOp module);

/// Moves invariant ops out of loops, if they cannot read out of bounds.
void hoistInvariants(ModuleOp module);

/// Moves each `tensor.insert_slice` down to its first user, so that it does not
/// stand between ops that could fuse.
void sinkInsertions(Block &block);

/// Moves small ops that read a large reduction down to their first user, so
/// that the reduction can join a later pass over the same memory.
void sinkSmallOps(Block &block);

/// Moves each `tensor.insert_slice` up to the kernel that computes its source,
/// which can then write straight into the slice.
void hoistInsertions(Block &block);

/// Folds broadcasts, transposes and the like into each of their users.
void foldCheapProducers(ModuleOp module);

/// Computes no more of a tensor than the slice that is used.
void narrowProducers(ModuleOp module);

/// Turns each stack of overlapping insertions into one generic.
void fuseStencils(Block &block);

/// Makes each long sum that starts from another's result start from zero, and
/// adds the two afterwards, so that neither has to wait.
void unchainSums(Block &block);

/// Runs kernels that share a dimension in one loop over strips of it.
void runInStrips(Block &block, int64_t threads, Explainer explain);

/// Folds each transpose of a contraction's result into the contraction.
void absorbTransposes(ModuleOp module);

/// Transposes before a loop what its contractions would transpose each trip.
void hoistLayouts(ModuleOp module);

/// Merges the generics of `block` that can share one loop nest.
void fuseGroups(Block &block);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_STEPS_H
