// Rules of tapes, through which higher derivatives and batches of a gradient
// pass.

#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::tad;

// Each entry is written once, so nothing will read this one's cotangent again,
// and it need not be cleared.
static LogicalResult transposeRecord(RecordOp op, TransposeEngine &engine) {
  Value cotangent = engine.getCotangent(op);
  auto readEntry = [&] {
    return createEntryRead(
        engine, op.getLoc(), cotangent, engine.getPrimal(op.getIndex()),
        op.getValue().getType(), engine.getSizes(op.getValue()), op.getAxis());
  };
  return failure(failed(engine.accumulate(op, op.getValue(), readEntry)) ||
                 failed(engine.accumulate(op, op.getTape(), cotangent)));
}

/// Pads every example's tape to the longest.
static void batchTape(TapeOp op, BatchEngine &engine) {
  Location loc = op.getLoc();
  SmallVector<Value> sizes;
  if (auto count = dyn_cast<Value>(engine.getBatchSize()))
    sizes.push_back(count);
  for (Value size : op.getSizes())
    sizes.push_back(engine.isBatched(size)
                        ? createReduction<arith::MaxSIOp>(
                              engine, loc, engine.getBatched(size), 0)
                        : engine.getUniform(size));
  engine.setBatched(
      op,
      TapeOp::create(engine, loc, engine.getBatchedType(op.getType()), sizes));
}

static LogicalResult batchRecord(RecordOp op, BatchEngine &engine) {
  if (engine.isBatched(op.getIndex()))
    return failure();
  Value values = engine.getBatched(op.getValue());
  Value tapes = engine.getBatched(op.getTape());
  engine.setBatched(op, RecordOp::create(engine, op.getLoc(), values, tapes,
                                         engine.getUniform(op.getIndex()),
                                         op.getGrow(), op.getAxis() + 1));
  return success();
}

void tad::addTapeRules(RuleSet &rules) {
  rules.add<TapeOp, batchTape>();
  rules.add<RecordOp, jvpLinear, transposeRecord, batchRecord>();
}
