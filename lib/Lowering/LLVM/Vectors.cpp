// Upstream's lowerings of these ops rely on folds, which are off here.

#include "LoopsToLLVM.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tad {

/// Upstream's pattern expects a broadcast to its own type to be folded already,
/// and would repeat the first lane.
static LogicalResult eraseIdentityBroadcast(vector::BroadcastOp op,
                                            PatternRewriter &rewriter) {
  if (op.getSourceType() != op.getType())
    return failure();
  rewriter.replaceOp(op, op.getSource());
  return success();
}

/// Upstream's pattern calls `createOrFold` for each element that it moves.
///
///   vector.transpose %v, [1, 0] : vector<2x2xf64>
/// ->
///   %e:4 = vector.to_elements %v
///   vector.from_elements %e#0, %e#2, %e#1, %e#3
static LogicalResult expandTranspose(vector::TransposeOp op,
                                     PatternRewriter &rewriter) {
  VectorType type = op.getResultVectorType();
  if (type.isScalable())
    return failure();
  auto elements =
      vector::ToElementsOp::create(rewriter, op.getLoc(), op.getVector());
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  SmallVector<int64_t> sourceStrides = applyPermutation(
      computeStrides(op.getSourceVectorType().getShape()), op.getPermutation());
  SmallVector<Value> moved;
  for (int64_t i : llvm::seq(type.getNumElements()))
    moved.push_back(
        elements.getResult(linearize(delinearize(i, strides), sourceStrides)));
  rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, type, moved);
  return success();
}

void populateFoldFreeVectorPatterns(RewritePatternSet &patterns) {
  patterns.add(eraseIdentityBroadcast, /*benefit=*/2);
  patterns.add(expandTranspose, /*benefit=*/2);
}

} // namespace mlir::tad
