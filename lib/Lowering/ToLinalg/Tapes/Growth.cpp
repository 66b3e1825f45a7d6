#include "Growth.h"
#include "Lowering/ToLinalg/ReturnedTapes.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

SmallVector<OpFoldResult> tad::getNeededSizes(OpBuilder &builder, RecordOp op) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> needed = getSizes(builder, loc, op.getValue());
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  needed.insert(needed.begin() + op.getAxis(),
                ArithBuilder(builder, loc).add(op.getIndex(), one));
  return needed;
}

Value tad::createGrownSize(OpBuilder &builder, Location loc, Value size,
                           Value least) {
  ArithBuilder arith(builder, loc);
  Value isShort = arith.slt(size, least);
  Value larger =
      arith::MaxSIOp::create(builder, loc, least, arith.add(size, size));
  return arith.select(isShort, larger, size);
}

Value tad::createLargerTape(OpBuilder &builder, Location loc, Value tape,
                            ArrayRef<OpFoldResult> sizes, bool isReturned) {
  Value larger = createEmpty(builder, loc, sizes, getElementTypeOrSelf(tape));
  if (isReturned)
    larger = createZeros(builder, loc, larger.getType(), sizes);
  if (!hasNoElements(larger) && !tape.getDefiningOp<TapeOp>()) {
    SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
    larger = tensor::InsertSliceOp::create(
        builder, loc, tape, larger, zeros,
        tensor::getMixedSizes(builder, loc, tape), ones);
  }
  return castTo(builder, loc, larger, tape.getType());
}

Value tad::growTape(OpBuilder &builder, RecordOp op) {
  Location loc = op.getLoc();
  ArithBuilder arith(builder, loc);
  SmallVector<OpFoldResult> needed = getNeededSizes(builder, op);
  SmallVector<OpFoldResult> grown =
      tensor::getMixedSizes(builder, loc, op.getTape());
  Value isFull = createScalar(builder, loc, builder.getI1Type(), 0);
  for (auto [size, wanted] : llvm::zip(grown, needed)) {
    auto current = dyn_cast<Value>(size);
    if (!current)
      continue;
    Value least = getValueOrCreateConstantIndexOp(builder, loc, wanted);
    size = createGrownSize(builder, loc, current, least);
    isFull =
        arith::OrIOp::create(builder, loc, isFull, arith.slt(current, least));
  }
  auto copy = [&](OpBuilder &b, Location loc) {
    scf::YieldOp::create(
        b, loc,
        createLargerTape(b, loc, op.getTape(), grown, mayBeReturned(op)));
  };
  auto keep = [&](OpBuilder &b, Location loc) {
    scf::YieldOp::create(b, loc, op.getTape());
  };
  return scf::IfOp::create(builder, loc, isFull, copy, keep).getResult(0);
}
