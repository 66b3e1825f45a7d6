#include "Views.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {

LogicalResult expandStridedCopy(memref::CopyOp copy,
                                PatternRewriter &rewriter) {
  auto isContiguous = [](Type type) {
    auto ranked = dyn_cast<MemRefType>(type);
    return ranked && (ranked.getLayout().isIdentity() ||
                      (ranked.hasStaticShape() && ranked.getNumElements() > 0 &&
                       memref::isStaticShapeAndContiguousRowMajor(ranked)));
  };
  if (llvm::all_of(copy->getOperandTypes(), isContiguous) ||
      !llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return failure();
  Location loc = copy.getLoc();
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      rewriter, loc, memref::getMixedSizes(rewriter, loc, copy.getSource()));
  SmallVector<Value> zeros(sizes.size(),
                           arith::ConstantIndexOp::create(rewriter, loc, 0));
  SmallVector<Value> ones(sizes.size(),
                          arith::ConstantIndexOp::create(rewriter, loc, 1));
  scf::buildLoopNest(
      rewriter, loc, zeros, sizes, ones,
      [&](OpBuilder &b, Location, ValueRange at) {
        Value element = memref::LoadOp::create(b, loc, copy.getSource(), at);
        memref::StoreOp::create(b, loc, element, copy.getTarget(), at);
      });
  rewriter.eraseOp(copy);
  return success();
}

static void expandIfAmbiguous(memref::SubViewOp op) {
  MemRefType type = op.getType();
  auto dropped = computeRankReductionMask(op.getStaticSizes(), type.getShape());
  if (!dropped || dropped->empty() || !llvm::is_contained(type.getShape(), 1))
    return;
  IRRewriter rewriter(op);
  Value whole = memref::SubViewOp::create(
      rewriter, op.getLoc(), op.getSource(), op.getMixedOffsets(),
      op.getMixedSizes(), op.getMixedStrides());
  auto layout =
      memref::ExtractStridedMetadataOp::create(rewriter, op.getLoc(), whole);
  auto asStated = [&](int64_t stated, Value actual) -> OpFoldResult {
    if (ShapedType::isDynamic(stated))
      return actual;
    return rewriter.getIndexAttr(stated);
  };
  auto [statedStrides, statedOffset] = type.getStridesAndOffset();
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [dim, size, stride] :
       llvm::enumerate(layout.getSizes(), layout.getStrides())) {
    if (dropped->contains(dim))
      continue;
    sizes.push_back(asStated(type.getShape()[sizes.size()], size));
    strides.push_back(asStated(statedStrides[strides.size()], stride));
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, layout.getBaseBuffer(),
      asStated(statedOffset, layout.getOffset()), sizes, strides);
}

void expandAmbiguousSubviews(ModuleOp module) {
  module.walk(expandIfAmbiguous);
}

} // namespace mlir::tad
