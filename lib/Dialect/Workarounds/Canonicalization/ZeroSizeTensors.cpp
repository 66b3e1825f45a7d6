// Upstream's verifier refuses even an empty slice of a dimension of size 0:
//
//   tensor.extract_slice %x[0] [0] [1] : tensor<0xf64> to tensor<0xf64>
//   error: offset 0 is out-of-bounds: 0 >= 0
//
// Derivative rules build such slices, and so do the lowerings of other ops on
// tensors without elements. The patterns here remove all of them before the
// verifier runs: a result becomes a `tensor.empty`, and a write its
// destination.
//
// Reproducer: Canonicalization/zero-size-slice.mlir

#include "Dialect/Utils/Generate.h"
#include "Dialect/Workarounds/Canonicalization.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

template <typename Op>
static LogicalResult foldZeroSizeResult(Op op, PatternRewriter &rewriter) {
  // The type of a collapse hides a 0 that it merges with a dynamic size.
  if (!hasNoElements(isa<tensor::CollapseShapeOp>(*op) ? op->getOperand(0)
                                                       : op->getResult(0)))
    return failure();
  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
      op, op.getType(), getDynamicSizes(rewriter, op.getLoc(), op));
  return success();
}

template <typename Op>
static LogicalResult foldZeroSizeWrite(Op op, PatternRewriter &rewriter) {
  if (!hasNoElements(op->getOperand(0)) && !hasNoElements(op.getDest()))
    return failure();
  rewriter.replaceOp(op, op.getDest());
  return success();
}

static LogicalResult dropZeroSizeInputs(tensor::ConcatOp op,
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

static LogicalResult foldPadOfZeroSize(tensor::PadOp op,
                                       PatternRewriter &rewriter) {
  if (!hasNoElements(op.getSource()))
    return failure();
  replacePadWithInsertSlice(rewriter, op);
  return success();
}

namespace {
struct FoldZeroTripLinalgOp : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    auto hasZeroTripLoop = [&](OpOperand &operand) {
      for (auto [dim, size] : llvm::enumerate(op.getShape(&operand)))
        if (size == 0 &&
            isa<AffineDimExpr>(
                op.getMatchingIndexingMap(&operand).getResult(dim)))
          return true;
      return false;
    };
    if (llvm::none_of(op->getOpOperands(), hasZeroTripLoop) ||
        !op.hasPureTensorSemantics())
      return failure();
    rewriter.replaceOp(op, op.getDpsInits());
    return success();
  }
};
} // namespace

void workarounds::populateZeroSizeTensorPatterns(RewritePatternSet &patterns) {
  // These go ahead of upstream's patterns, which would build such slices.
  constexpr int kBenefit = 2;
  patterns.add(foldZeroSizeResult<tensor::ExtractSliceOp>, kBenefit);
  patterns.add(foldZeroSizeResult<tensor::ConcatOp>, kBenefit);
  patterns.add(foldZeroSizeResult<tensor::CollapseShapeOp>, kBenefit);
  patterns.add(foldZeroSizeResult<tensor::ExpandShapeOp>, kBenefit);
  patterns.add(foldZeroSizeWrite<tensor::InsertSliceOp>, kBenefit);
  patterns.add(foldZeroSizeWrite<ScatterAddOp>, kBenefit);
  patterns.add(dropZeroSizeInputs, kBenefit);
  patterns.add(foldPadOfZeroSize, kBenefit);
  patterns.add<FoldZeroTripLinalgOp>(patterns.getContext(), kBenefit);
}
