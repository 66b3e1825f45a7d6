#include "Dialect/Workarounds/ZeroSizeTensors.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

template <typename Op>
static LogicalResult foldEmptyResult(Op op, PatternRewriter &rewriter) {
  // The type of a collapse hides a 0 that it merges with a dynamic size.
  if (!hasNoElements(isa<tensor::CollapseShapeOp>(*op) ? op->getOperand(0)
                                                       : op->getResult(0)))
    return failure();
  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
      op, op.getType(), getDynamicSizes(rewriter, op.getLoc(), op));
  return success();
}

template <typename Op>
static LogicalResult foldEmptyWrite(Op op, PatternRewriter &rewriter) {
  if (!hasNoElements(op->getOperand(0)) && !hasNoElements(op.getDest()))
    return failure();
  rewriter.replaceOp(op, op.getDest());
  return success();
}

static LogicalResult dropEmptyParts(tensor::ConcatOp op,
                                    PatternRewriter &rewriter) {
  SmallVector<Value> parts =
      llvm::filter_to_vector(op.getInputs(), [&](Value part) {
        return cast<ShapedType>(part.getType()).getDimSize(op.getDim()) != 0;
      });
  if (parts.empty() || parts.size() == op->getNumOperands())
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(parts); });
  return success();
}

static LogicalResult foldPadOfNothing(tensor::PadOp op,
                                      PatternRewriter &rewriter) {
  return hasNoElements(op.getSource()) ? decompose(rewriter, op) : failure();
}

namespace {
struct FoldEmptyLoops : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    auto emptiesALoop = [&](OpOperand &operand) {
      for (auto [dim, size] : llvm::enumerate(op.getShape(&operand)))
        if (size == 0 &&
            isa<AffineDimExpr>(
                op.getMatchingIndexingMap(&operand).getResult(dim)))
          return true;
      return false;
    };
    if (llvm::none_of(op->getOpOperands(), emptiesALoop) ||
        !op.hasPureTensorSemantics())
      return failure();
    rewriter.replaceOp(op, op.getDpsInits());
    return success();
  }
};
} // namespace

void tad::addEmptyTensorFolds(RewritePatternSet &patterns) {
  // Upstream's own patterns would build slices of these.
  constexpr int kFirst = 2;
  patterns.add(foldEmptyResult<tensor::ExtractSliceOp>, kFirst);
  patterns.add(foldEmptyResult<tensor::ConcatOp>, kFirst);
  patterns.add(foldEmptyResult<tensor::CollapseShapeOp>, kFirst);
  patterns.add(foldEmptyResult<tensor::ExpandShapeOp>, kFirst);
  patterns.add(foldEmptyWrite<tensor::InsertSliceOp>, kFirst);
  patterns.add(foldEmptyWrite<ScatterAddOp>, kFirst);
  patterns.add(dropEmptyParts, kFirst);
  patterns.add(foldPadOfNothing, kFirst);
  patterns.add<FoldEmptyLoops>(patterns.getContext(), kFirst);
}
