// The rewrites of `--tad-lower-to-linalg` that only a compiler for a parallel
// device needs, such as IREE. They expect the rewriter to stand at the op.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_DEVICES_DEVICES_H
#define TENSORAD_LIB_LOWERING_TOLINALG_DEVICES_DEVICES_H

#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Replaces `op` with an `scf.if`, if it gives tensors and else only numbers.
void lowerCheckpointToBranch(RewriterBase &rewriter, CheckpointOp op);

/// If `op` writes through indices such as `2 * i + k`, replaces it with an op
/// that loops over the elements of the result.
void invertWrites(RewriterBase &rewriter, linalg::GenericOp op);

/// If each row that `op` adds to has few indices, replaces it with a generic.
void expandShortScatter(RewriterBase &rewriter, ScatterAddOp op);

/// If `op` is a sum that starts from a slice, makes it start from zero.
void detachSumFromSlice(RewriterBase &rewriter, linalg::LinalgOp op);

/// Each makes `op` a `linalg.fill`, where it has to be.
void lowerInsertInLoop(RewriterBase &rewriter, tensor::InsertOp op);
void lowerDynamicSplat(RewriterBase &rewriter, tensor::SplatOp op);

/// If `op` reads a tensor of rank 0 that an op computes from constants,
/// computes it on scalars.
void scalarizeConstantRead(RewriterBase &rewriter, tensor::ExtractOp op);

/// The float addition or subtraction that gives the one result of `op`, if
/// nothing else uses the running value.
Operation *matchSum(linalg::LinalgOp op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_DEVICES_DEVICES_H
