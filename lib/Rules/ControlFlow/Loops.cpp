// Rules of `scf.for` and `scf.while`.

#include "Loops.h"
#include "ControlFlow.h"
#include "Mask.h"
#include "Rules/Families.h"
#include "Rules/Tensor/Views.h"
#include "Tapes.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

using namespace mlir;
using namespace mlir::tad;

/// Runs the trips backwards. Beside the cotangents of what the loop carries,
/// the transpose carries those of what its body uses, and adds to them in
/// place.
static LogicalResult transposeFor(scf::ForOp loop, TransposeEngine &engine) {
  Location loc = loop.getLoc();
  auto lookUp = [&](Value value) { return engine.getPrimal(value); };
  auto getCotangents = [](TransposeEngine &from, ValueRange carried,
                          ValueRange captured) {
    return llvm::map_to_vector(
        llvm::concat<Value>(carried, captured),
        [&](Value v) { return from.getCotangentOrZero(v); });
  };
  SmallVector<Value> captured = engine.getLinearity().getCaptured(loop);
  for (Value value : captured)
    takeCotangentOfAlias(loop, value, engine);
  Value trips = isCounted(loop) ? lookUp(loop.getUpperBound())
                                : createTripCount(engine, loop, lookUp);
  Value lastTrip = engine.createOrFold<arith::SubIOp>(
      loc, trips, arith::ConstantIndexOp::create(engine, loc, 1));
  scf::ForOp reversed = createCountedLoop(
      engine, loc, trips, getCotangents(engine, loop.getResults(), captured));

  TransposeEngine body = engine.nest(reversed.getBody());
  Value trip =
      arith::SubIOp::create(body, loc, lastTrip, reversed.getInductionVar());
  body.setPrimal(loop.getInductionVar(),
                 createCounter(body, loop, trip, lookUp));
  SmallVector<Value> arguments(reversed.getRegionIterArgs());
  for (auto [value, sum] :
       llvm::zip(captured, ArrayRef(arguments).take_back(captured.size())))
    body.setCotangent(value, sum);
  if (failed(body.transpose(*loop.getBody(),
                            ArrayRef(arguments).drop_back(captured.size()))))
    return failure();
  scf::YieldOp::create(body, loc,
                       getCotangents(body, loop.getRegionIterArgs(), captured));

  for (auto [value, sum] :
       llvm::zip(captured, reversed.getResults().take_back(captured.size())))
    engine.setCotangent(value, sum);
  for (auto [init, cotangent] :
       llvm::zip(loop.getInitArgs(), reversed.getResults()))
    if (failed(engine.accumulate(loop, init, cotangent)))
      return failure();
  return success();
}

/// Entries that an example's tape gets after its last trip are never read, so a
/// tape needs no mask.
static bool isTape(BlockArgument argument, Value yielded) {
  auto record = yielded.getDefiningOp<RecordOp>();
  return (record && record.getTape() == argument) ||
         isExtensionOf(yielded, argument);
}

static bool keepsShape(BlockArgument argument, Value yielded) {
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  return !type || llvm::all_of(llvm::seq(type.getRank()), [&](int64_t dim) {
    return haveSameSize(yielded, dim, argument, dim);
  });
}

/// Runs while any example does, and keeps the values of those that have
/// stopped.
static LogicalResult batchWhile(scf::WhileOp loop, BatchEngine &engine) {
  if (!engine.isBatched(loop.getConditionOp().getCondition()))
    return batchUniformControlFlow(loop, engine);
  auto carried = llvm::zip(loop.getAfterArguments(), loop.getYieldedValues());
  if (!isRepeatable(loop) || !llvm::all_of(carried, [](auto pair) {
        return std::apply(isTape, pair) || std::apply(keepsShape, pair);
      }))
    return failure();

  // A value that the running examples share may still end differently for each.
  // It is then carried twice: as it is, and as each example last saw it.
  Location loc = loop.getLoc();
  SmallVector<Value> inits;
  SmallVector<unsigned> finalPosition;
  for (auto [init, argument] :
       llvm::zip(loop.getInits(), loop.getAfterArguments()))
    inits.push_back(engine.isBatched(argument) ? engine.getBatched(init)
                                               : engine.getUniform(init));
  for (auto [argument, yielded] : carried) {
    unsigned position = argument.getArgNumber();
    bool isShared = !engine.isBatched(argument) && !isTape(argument, yielded);
    finalPosition.push_back(isShared ? inits.size() : position);
    if (isShared)
      inits.push_back(engine.getBatched(loop.getInits()[position]));
  }
  scf::WhileOp batched = createPlainWhile(engine, loc, inits);
  engine.setInsertionPoint(batched.getConditionOp());
  batched.getConditionOp().getConditionMutable().assign(
      createAny(engine, loc, batched.getBeforeArguments().front()));

  engine.setInsertionPointToEnd(batched.getAfterBody());
  SmallVector<Value> state(batched.getAfterArguments());
  Value mask = state.front();
  MaskedRegion masked(engine, loop.getAfter(), mask);
  for (auto [argument, yielded] : carried) {
    Value current = state[argument.getArgNumber()];
    if (engine.isBatched(argument) && !isTape(argument, yielded))
      masked.bind(argument, current);
    else
      engine.set(argument, current);
  }
  if (failed(engine.batch(*loop.getAfterBody())))
    return failure();
  for (auto [argument, yielded] : carried) {
    unsigned position = argument.getArgNumber();
    Value &final = state[finalPosition[position]];
    if (!isTape(argument, yielded))
      final = createBlend(engine, loc, mask, engine.getBatched(yielded), final);
    if (!engine.isBatched(argument) || isTape(argument, yielded))
      state[position] = engine.get(yielded);
  }
  scf::YieldOp::create(engine, loc, state);

  engine.setInsertionPointAfter(batched);
  for (auto [result, position] : llvm::zip(loop.getResults(), finalPosition)) {
    // Only a tape that every example shares is not a batch yet.
    Value final = batched.getResult(position);
    engine.setBatched(result, final.getType() == result.getType()
                                  ? engine.getBatched(final)
                                  : final);
  }
  return success();
}

void tad::addLoopRules(RuleSet &rules) {
  rules.add<scf::ForOp, jvpControlFlow, splitLoop, transposeFor,
            batchUniformControlFlow>();
  rules.add<scf::WhileOp, jvpControlFlow, splitLoop, batchWhile>();
}
