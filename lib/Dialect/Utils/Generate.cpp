#include "Generate.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Shapes.h"

using namespace mlir;
using namespace mlir::tad;

Value tad::createGenerated(OpBuilder &builder, Value result, Block &body) {
  Location loc = result.getLoc();
  Value empty = createEmpty(builder, loc, getSizes(builder, loc, result),
                            getElementTypeOrSelf(result));
  Value generated = createGeneric(
      builder, loc, {}, indexInOrder(empty),
      [&](OpBuilder &b, Location loc, ValueRange) {
        return inlineBlock(b, body,
                           createPoint(b, loc, body.getNumArguments()))[0];
      });
  return castTo(builder, loc, generated, result.getType());
}

void tad::replacePadWithInsertSlice(RewriterBase &rewriter, tensor::PadOp op) {
  Value padding = createGenerated(rewriter, op, op.getRegion().front());
  SmallVector<OpFoldResult> strides(op.getType().getRank(),
                                    rewriter.getIndexAttr(1));
  rewriter.replaceOpWithNewOp<tensor::InsertSliceOp>(
      op, op.getSource(), padding, op.getMixedLowPad(),
      getSizes(rewriter, op.getLoc(), op.getSource()), strides);
}
