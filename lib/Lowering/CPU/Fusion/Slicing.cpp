#include "Slicing.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

namespace mlir::tad::cpu {

linalg::GenericOp cloneOnSlices(OpBuilder &b, linalg::GenericOp op,
                                ValueRange slices,
                                ArrayRef<OpFoldResult> loopOffsets) {
  assert(slices.size() == op->getNumOperands() &&
         "expected a slice for each operand");
  assert(loopOffsets.size() == op.getNumLoops() &&
         "expected an offset for each loop");
  linalg::GenericOp copy =
      clone(b, op, slices.take_back(op.getNumResults()).getTypes(), slices);
  copy.walk([&](linalg::IndexOp index) {
    OpFoldResult offset = loopOffsets[index.getDim()];
    if (isZeroInteger(offset))
      return;
    ImplicitLocOpBuilder inner(index.getLoc(), index->getNextNode());
    auto shifted = arith::AddIOp::create(
        inner, index,
        getValueOrCreateConstantIndexOp(inner, index.getLoc(), offset));
    index.getResult().replaceAllUsesExcept(shifted, shifted);
  });
  return copy;
}

} // namespace mlir::tad::cpu
