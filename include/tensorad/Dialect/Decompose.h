// Upstream ops, written in terms of simpler ones. Differentiation, batching and
// lowering share these, so that they agree on what each op means.

#ifndef TENSORAD_DIALECT_DECOMPOSE_H
#define TENSORAD_DIALECT_DECOMPOSE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {

// Each replaces the op, at which the rewriter must stand.
LogicalResult decompose(RewriterBase &rewriter, math::ClampFOp op);
LogicalResult decompose(RewriterBase &rewriter, linalg::SoftmaxOp op);
LogicalResult decompose(RewriterBase &rewriter, linalg::PackOp op);
LogicalResult decompose(RewriterBase &rewriter, linalg::UnPackOp op);
LogicalResult decompose(RewriterBase &rewriter, tensor::GatherOp op);
LogicalResult decompose(RewriterBase &rewriter, tensor::ScatterOp op);
LogicalResult decompose(RewriterBase &rewriter, tensor::GenerateOp op);
LogicalResult decompose(RewriterBase &rewriter, tensor::PadOp op);

/// Replaces a parallel or affine loop, or an `affine.if`, with `scf.for` and
/// `scf.if`. Fails for any other op.
LogicalResult decomposeLoop(RewriterBase &rewriter, Operation *op);

/// Updates `tensors` for one point of an iteration space.
using PointBody = function_ref<SmallVector<Value>(
    OpBuilder &, Location, ValueRange point, ValueRange tensors)>;

/// A nest of `scf.for` over `sizes` that carries `tensors`.
SmallVector<Value> createLoopNest(OpBuilder &builder, Location loc,
                                  ArrayRef<OpFoldResult> sizes,
                                  ValueRange tensors, PointBody body);

/// The trip counts of the loops of `op`, given the sizes of its operands.
SmallVector<OpFoldResult>
getLoopSizes(linalg::LinalgOp op,
             function_ref<SmallVector<OpFoldResult>(Value)> sizesOf);
SmallVector<OpFoldResult> getLoopSizes(OpBuilder &builder, linalg::LinalgOp op);

/// Replaces `op` with loops that read and write single elements.
void decomposeIntoLoops(RewriterBase &rewriter, linalg::LinalgOp op);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_DECOMPOSE_H
