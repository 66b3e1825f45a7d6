// Rules of tapes, through which higher derivatives and batches of a gradient
// pass.

#include "Tapes.h"
#include "Dialect/IR/Tapes.h"
#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

/// Follows `tape` back through the appends of `block`.
static Value skipAppends(Value tape, Block &block) {
  while (tape.getParentBlock() == &block)
    if (Value earlier = getExtendedTape(tape))
      tape = earlier;
    else
      break;
  return tape;
}

bool tad::isExtensionOf(Value yielded, BlockArgument argument) {
  return yielded != argument &&
         skipAppends(yielded, *argument.getOwner()) == argument;
}

static Value getExtendedByWhile(scf::WhileOp loop, unsigned position) {
  auto passed =
      dyn_cast<BlockArgument>(loop.getConditionOp().getArgs()[position]);
  if (!passed || passed.getOwner() != loop.getBeforeBody() ||
      !isExtensionOf(loop.getYieldedValues()[passed.getArgNumber()],
                     loop.getAfterArguments()[position]))
    return {};
  return loop.getInits()[passed.getArgNumber()];
}

static Value getExtendedByBranch(Operation *op, unsigned position) {
  SmallVector<Value> origins;
  unsigned numWriters = 0;
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock())
      return {};
    Value yielded = region.front().back().getOperand(position);
    origins.push_back(skipAppends(yielded, region.front()));
    numWriters += origins.back() != yielded;
    if (origins.back().getParentRegion() == &region)
      return {};
  }
  return numWriters == 1 && llvm::all_equal(origins) ? origins.front()
                                                     : Value();
}

Value tad::getExtendedTape(Value tape) {
  auto result = dyn_cast<OpResult>(tape);
  if (!result || !isa<RankedTensorType>(tape.getType()))
    return {};
  Operation *op = result.getOwner();
  unsigned position = result.getResultNumber();
  if (auto record = dyn_cast<RecordOp>(op))
    return op->hasAttr(kAppendAttrName) ? record.getTape() : Value();
  // A run of entries is written after a record has made room for it.
  if (auto run = dyn_cast<tensor::InsertSliceOp>(op)) {
    auto room = run.getDest().getDefiningOp<RecordOp>();
    return room && room->hasAttr(kAppendAttrName) ? run.getDest() : Value();
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return isExtensionOf(loop.getYieldedValues()[position],
                         loop.getRegionIterArg(position))
               ? loop.getInitArgs()[position]
               : Value();
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return getExtendedByWhile(loop, position);
  if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op))
    return getExtendedByBranch(op, position);
  return {};
}

// Each entry is written once, so nothing will read this one's cotangent again,
// and it need not be cleared.
static LogicalResult transposeRecord(RecordOp op, TransposeEngine &engine) {
  Value cotangent = engine.getCotangent(op);
  auto readEntry = [&] {
    return createEntryRead(
        engine, op.getLoc(), cotangent, engine.getPrimal(op.getIndex()),
        op.getValue().getType(), engine.getSizes(op.getValue()), op.getAxis());
  };
  if (failed(engine.accumulate(op, op.getValue(), readEntry)))
    return failure();
  Value known = engine.getCotangent(op.getTape());
  if (!known || !op.getGrow())
    return engine.accumulate(op, op.getTape(), cotangent);
  // What read the tape as it was before it grew has left a smaller cotangent.
  Location loc = op.getLoc();
  Slice corner(engine, getSizes(engine, loc, known));
  Value part = castTo(engine, loc, corner.extract(engine, loc, cotangent),
                      known.getType());
  engine.setCotangent(op.getTape(),
                      corner.insert(engine, loc,
                                    createSum(engine, loc, part, known),
                                    cotangent));
  return success();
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
  auto batched = RecordOp::create(engine, op.getLoc(), values, tapes,
                                  engine.getUniform(op.getIndex()),
                                  op.getGrow(), op.getAxis() + 1);
  batched->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  engine.setBatched(op, batched);
  return success();
}

void tad::addTapeRules(RuleSet &rules) {
  rules.add<TapeOp, batchTape>();
  rules.add<RecordOp, jvpLinear, transposeRecord, batchRecord>();
}
