// Brings loops to the forms that their rules need: `scf.for` and plain
// `scf.while`.

#include "Loops.h"
#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::isCounted(scf::ForOp loop) {
  return loop.getStep().getType().isIndex() && !loop.getUnsignedCmp() &&
         isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep());
}

scf::ForOp tad::createCountedLoop(OpBuilder &builder, Location loc, Value trips,
                                  ValueRange inits) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  return scf::ForOp::create(builder, loc, zero, trips, one, inits,
                            [](OpBuilder &, Location, Value, ValueRange) {});
}

scf::WhileOp tad::createPlainWhile(OpBuilder &builder, Location loc,
                                   ValueRange inits) {
  return scf::WhileOp::create(
      builder, loc, inits.getTypes(), inits,
      [](OpBuilder &b, Location loc, ValueRange carried) {
        scf::ConditionOp::create(b, loc, carried.front(), carried);
      },
      /*afterBuilder=*/nullptr);
}

static SmallVector<Value> copyIteration(OpBuilder &builder, scf::ForOp loop,
                                        Value trip, ValueRange carried) {
  return inlineBlock(
      builder, *loop.getBody(),
      prepend(createCounter(builder, loop, trip), SmallVector<Value>(carried)));
}

static bool isPlain(scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  return llvm::hasSingleElement(*loop.getBeforeBody()) &&
         llvm::equal(condition.getArgs(), loop.getBeforeArguments()) &&
         !condition.getArgs().empty() &&
         condition.getCondition() == condition.getArgs().front();
}

/// Makes `loop` plain by rotating it: the first region runs once before the
/// loop, and again at the end of each trip.
static FailureOr<bool> expandWhile(scf::WhileOp loop, ExpandEngine &engine) {
  const Path &path = engine.getPath();
  bool mustBePlain = path.getKind() == LevelKind::Batch
                         ? path.contains(loop.getConditionOp().getCondition())
                         : path.getKind() == LevelKind::Reverse;
  if (!mustBePlain || isPlain(loop))
    return false;
  Block &test = *loop.getBeforeBody();
  scf::WhileOp plain = createPlainWhile(
      engine, loop.getLoc(), inlineBlock(engine, test, loop.getInits()));
  engine.setInsertionPointToEnd(plain.getAfterBody());
  SmallVector<Value> next = inlineBlock(engine, *loop.getAfterBody(),
                                        plain.getAfterArguments().drop_front());
  scf::YieldOp::create(engine, loop.getLoc(), inlineBlock(engine, test, next));
  engine.replaceOp(loop, plain.getResults().drop_front());
  return true;
}

/// For a loop whose bounds differ between examples. The `scf.while` counts
/// trips from 0, so that its counter is the same for every example.
static void convertToWhile(scf::ForOp loop, ExpandEngine &engine) {
  Location loc = loop.getLoc();
  Value trips = createTripCount(engine, loop);
  auto withTrip = [&](Value trip, SmallVector<Value> carried) {
    Value goesOn = arith::CmpIOp::create(engine, loc, arith::CmpIPredicate::ult,
                                         trip, trips);
    return prepend(goesOn, prepend(trip, std::move(carried)));
  };
  scf::WhileOp plain =
      createPlainWhile(engine, loc,
                       withTrip(arith::ConstantIndexOp::create(engine, loc, 0),
                                loop.getInitArgs()));
  engine.setInsertionPointToEnd(plain.getAfterBody());
  Value trip = plain.getAfterArguments()[1];
  SmallVector<Value> next = copyIteration(
      engine, loop, trip, plain.getAfterArguments().drop_front(2));
  trip = createSum(engine, loc, trip,
                   arith::ConstantIndexOp::create(engine, loc, 1));
  scf::YieldOp::create(engine, loc, withTrip(trip, next));
  engine.replaceOp(loop, plain.getResults().drop_front(2));
}

/// Runs n trips as √n checkpoints of √n trips. Reverse mode then stores the
/// state at each checkpoint, and the tape of one checkpoint at a time.
static void convertToCheckpoints(scf::ForOp loop, ExpandEngine &engine) {
  Location loc = loop.getLoc();
  Value trips = createTripCount(engine, loop);
  Value root =
      engine.createOrFold<arith::IndexCastOp>(loc, engine.getI64Type(), trips);
  root = engine.createOrFold<arith::SIToFPOp>(loc, engine.getF64Type(), root);
  root = engine.createOrFold<math::SqrtOp>(loc, root);
  root = engine.createOrFold<arith::FPToSIOp>(loc, engine.getI64Type(), root);
  root =
      engine.createOrFold<arith::IndexCastOp>(loc, engine.getIndexType(), root);
  Value length = engine.createOrFold<arith::MaxSIOp>(
      loc, root, arith::ConstantIndexOp::create(engine, loc, 1));

  scf::ForOp outer = createCountedLoop(
      engine, loc, engine.createOrFold<arith::CeilDivUIOp>(loc, trips, length),
      loop.getInitArgs());
  engine.setInsertionPointToEnd(outer.getBody());
  auto checkpoint = CheckpointOp::create(engine, loc, loop.getResultTypes());
  scf::YieldOp::create(engine, loc, checkpoint.getResults());

  engine.createBlock(&checkpoint.getRegion());
  Value first =
      arith::MulIOp::create(engine, loc, outer.getInductionVar(), length);
  Value left = arith::SubIOp::create(engine, loc, trips, first);
  scf::ForOp inner = createCountedLoop(
      engine, loc, arith::MinSIOp::create(engine, loc, left, length),
      outer.getRegionIterArgs());
  YieldOp::create(engine, loc, inner.getResults());

  engine.setInsertionPointToEnd(inner.getBody());
  Value trip = createSum(engine, loc, first, inner.getInductionVar());
  scf::YieldOp::create(
      engine, loc,
      copyIteration(engine, loop, trip, inner.getRegionIterArgs()));
  engine.replaceOp(loop, outer);
}

static FailureOr<bool> expandFor(scf::ForOp loop, ExpandEngine &engine) {
  const Path &path = engine.getPath();
  if (path.getKind() == LevelKind::Reverse &&
      loop->hasAttr(TadDialect::kCheckpointAttrName)) {
    convertToCheckpoints(loop, engine);
    return true;
  }
  bool boundsDiffer =
      llvm::any_of(loop->getOperands().take_front(loop.getNumControlOperands()),
                   [&](Value bound) { return path.contains(bound); });
  if (path.getKind() != LevelKind::Batch || !boundsDiffer)
    return false;
  convertToWhile(loop, engine);
  return true;
}

template <typename Op>
static FailureOr<bool> expandLoop(Op op, ExpandEngine &engine) {
  if (failed(decomposeLoop(engine, op)))
    return emitMissingRule(op);
  return true;
}

void tad::addLoopFormRules(RuleSet &rules) {
  rules.add<scf::ForOp, expandFor>();
  rules.add<scf::WhileOp, expandWhile>();
  rules.add<scf::ForallOp, expandLoop<scf::ForallOp>>();
  rules.add<scf::ParallelOp, expandLoop<scf::ParallelOp>>();
  rules.add<affine::AffineForOp, expandLoop<affine::AffineForOp>>();
  rules.add<affine::AffineIfOp, expandLoop<affine::AffineIfOp>>();
  rules.add<affine::AffineParallelOp, expandLoop<affine::AffineParallelOp>>();
}
