// When upstream folds a constant into a rank-reducing slice, it guesses anew
// which dimensions are dropped, and may move a size to another dimension:
//
//   tensor.extract_slice %x[0, 0, 0] [%c1, %n, 1] [1, 1, 1] to tensor<?x?xf64>
// ->
//   tensor.extract_slice %x[0, 0, 0] [1, %n, 1] [1, 1, 1] to tensor<?x1xf64>
//
// The patterns here keep the dimensions that the op drops, which gives
// `tensor<1x?xf64>`. They run first, and leave upstream's nothing to fold.
//
// Reproducer: Canonicalization/rank-reducing-slice.mlir

#include "Dialect/Workarounds/Canonicalization.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// The operands of a slice, with as many of them static as can be.
struct FoldedSlice {
  template <typename Op>
  explicit FoldedSlice(Op op)
      : kept(op.getDroppedDims().flip()), offsets(op.getMixedOffsets()),
        sizes(op.getMixedSizes()), strides(op.getMixedStrides()) {
    changed |= succeeded(foldDynamicOffsetSizeList(offsets));
    changed |= succeeded(foldDynamicOffsetSizeList(sizes));
    changed |= succeeded(foldDynamicStrideList(strides));
  }

  /// Makes static the sizes that are static in `part`, the type of the slice.
  void takeStaticSizes(RankedTensorType part) {
    for (auto [dim, size] : llvm::zip_equal(kept.set_bits(), part.getShape()))
      if (ShapedType::isStatic(size) && isa<Value>(sizes[dim]))
        sizes[dim] = getAsIndexOpFoldResult(part.getContext(), size);
    changed = true;
  }

  /// The type that replaces `part` as that of the slice of `whole`. Null if
  /// there is nothing to fold, or the slice does not reduce the rank.
  RankedTensorType getFoldedType(RankedTensorType part,
                                 RankedTensorType whole) const {
    if (!changed || kept.all())
      return nullptr;
    SmallVector<int64_t> fixed = decomposeMixedValues(sizes).first;
    SmallVector<int64_t> shape;
    for (unsigned dim : kept.set_bits())
      shape.push_back(fixed[dim]);
    // A slice that is statically out of bounds fails to verify. It stays
    // dynamic, so that its run-time check reports it.
    bool isValid = succeeded(verifyCompatibleShape(shape, part.getShape())) &&
                   verifyInBoundsSlice(
                       whole.getShape(), decomposeMixedValues(offsets).first,
                       fixed, decomposeMixedValues(strides).first)
                       .isValid;
    return isValid ? part.clone(shape) : nullptr;
  }

  /// The dimensions of the whole tensor that the slice does not drop.
  llvm::SmallBitVector kept;
  SmallVector<OpFoldResult> offsets, sizes, strides;
  bool changed = false;
};
} // namespace

static LogicalResult foldExtract(tensor::ExtractSliceOp op,
                                 PatternRewriter &rewriter) {
  FoldedSlice slice(op);
  RankedTensorType type = slice.getFoldedType(op.getType(), op.getSourceType());
  if (!type)
    return failure();
  Value part = tensor::ExtractSliceOp::create(rewriter, op.getLoc(), type,
                                              op.getSource(), slice.offsets,
                                              slice.sizes, slice.strides);
  rewriter.replaceOp(op, castTo(rewriter, op.getLoc(), part, op.getType()));
  return success();
}

template <typename Op>
static LogicalResult foldInsert(Op op, PatternRewriter &rewriter) {
  FoldedSlice slice(op);
  Value part = op.getSource();
  if (auto source = part.getDefiningOp<tensor::CastOp>();
      tensor::canFoldIntoConsumerOp(source)) {
    part = source.getSource();
    slice.takeStaticSizes(cast<RankedTensorType>(part.getType()));
  }
  RankedTensorType type = slice.getFoldedType(
      cast<RankedTensorType>(part.getType()), op.getDestType());
  if (!type)
    return failure();
  // Only insertions may stand in the terminator of an `scf.forall`.
  if (isa<tensor::ParallelInsertSliceOp>(*op))
    rewriter.setInsertionPoint(op->getParentOp());
  part = castTo(rewriter, op.getLoc(), part, type);
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<Op>(op, part, op.getDest(), slice.offsets,
                                  slice.sizes, slice.strides);
  return success();
}

void workarounds::populateRankReducingSlicePatterns(
    RewritePatternSet &patterns) {
  patterns.add(foldExtract, /*benefit=*/2);
  patterns.add(foldInsert<tensor::InsertSliceOp>, /*benefit=*/2);
  patterns.add(foldInsert<tensor::ParallelInsertSliceOp>, /*benefit=*/2);
}
