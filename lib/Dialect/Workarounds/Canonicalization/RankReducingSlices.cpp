#include "Dialect/Workarounds/ReducingSlices.h"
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

  /// Takes the sizes that `part`, the type of the slice, states.
  void learnFrom(RankedTensorType part) {
    for (auto [dim, size] : llvm::zip_equal(kept.set_bits(), part.getShape()))
      if (ShapedType::isStatic(size) && isa<Value>(sizes[dim]))
        sizes[dim] = getAsIndexOpFoldResult(part.getContext(), size);
    changed = true;
  }

  /// The type of the slice of `whole`, or null if there is nothing to fold.
  RankedTensorType refine(RankedTensorType part, RankedTensorType whole) const {
    if (!changed || kept.all())
      return nullptr;
    SmallVector<int64_t> fixed = decomposeMixedValues(sizes).first;
    SmallVector<int64_t> shape;
    for (unsigned dim : kept.set_bits())
      shape.push_back(fixed[dim]);
    // A slice that is known to be wrong must stay valid until its check.
    bool isValid = succeeded(verifyCompatibleShape(shape, part.getShape())) &&
                   verifyInBoundsSlice(
                       whole.getShape(), decomposeMixedValues(offsets).first,
                       fixed, decomposeMixedValues(strides).first)
                       .isValid;
    return isValid ? part.clone(shape) : nullptr;
  }

  llvm::SmallBitVector kept;
  SmallVector<OpFoldResult> offsets, sizes, strides;
  bool changed = false;
};
} // namespace

static LogicalResult foldExtract(tensor::ExtractSliceOp op,
                                 PatternRewriter &rewriter) {
  FoldedSlice slice(op);
  RankedTensorType type = slice.refine(op.getType(), op.getSourceType());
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
    slice.learnFrom(cast<RankedTensorType>(part.getType()));
  }
  RankedTensorType type =
      slice.refine(cast<RankedTensorType>(part.getType()), op.getDestType());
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

void tad::addReducingSliceFolds(RewritePatternSet &patterns) {
  patterns.add(foldExtract, /*benefit=*/2);
  patterns.add(foldInsert<tensor::InsertSliceOp>, /*benefit=*/2);
  patterns.add(foldInsert<tensor::ParallelInsertSliceOp>, /*benefit=*/2);
}
