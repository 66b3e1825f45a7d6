// A counted loop has tapes of a known length, and may become a kernel. Each of
// its counters is computed from the number of the trip:
//
//   scf.while (%i = %first) { scf.condition(%i < %n) } do { f(%i); %i + 1 }
// ->
//   scf.for %trip = 0 to max(%n, %first) - %first { f(%first + %trip) }

#include "CountedLoops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tad;
using arith::CmpIPredicate;

namespace {
/// A carried integer that each trip changes by the same amount.
struct Counter {
  unsigned position;
  Value amount;
  bool subtracts, mayWrap;
};

/// The test of a loop that goes on while a counter has not passed `bound`.
struct Limit {
  unsigned position;
  Value bound;
  int64_t step;
  bool includesBound;
};
} // namespace

static std::optional<Counter> matchCounter(scf::WhileOp loop,
                                           BlockArgument carried) {
  unsigned position = carried.getArgNumber();
  Operation *next = loop.getYieldOp().getOperand(position).getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(next) ||
      !carried.getType().isIntOrIndex())
    return std::nullopt;
  bool subtracts = isa<arith::SubIOp>(next);
  Value from = next->getOperand(0), amount = next->getOperand(1);
  if (!subtracts && amount == carried)
    std::swap(from, amount);
  if (from != carried || !loop.isDefinedOutsideOfLoop(amount))
    return std::nullopt;
  return Counter{
      position, amount, subtracts,
      !cast<arith::ArithIntegerOverflowFlagsInterface>(next).hasNoSignedWrap()};
}

static std::optional<Limit> matchLimit(scf::WhileOp loop, arith::CmpIOp test,
                                       const Counter &counter) {
  Value carried = loop.getBeforeArguments()[counter.position];
  Value bound = test.getLhs() == carried ? test.getRhs() : test.getLhs();
  std::optional<int64_t> amount = getConstantIntValue(counter.amount);
  if (!llvm::is_contained(test->getOperands(), carried) ||
      !loop.isDefinedOutsideOfLoop(bound) || !amount ||
      !llvm::isInt<32>(*amount) ||
      (!carried.getType().isIndex() &&
       !llvm::is_contained({32U, 64U},
                           carried.getType().getIntOrFloatBitWidth())))
    return std::nullopt;
  int64_t step = counter.subtracts ? -*amount : *amount;
  // A longer step could jump over the bound, and wrap.
  if (step == 0 || (counter.mayWrap && std::abs(step) > 1))
    return std::nullopt;
  bool isLeftLower = (step > 0) == (test.getLhs() == carried);
  if (test.getPredicate() ==
      (isLeftLower ? CmpIPredicate::slt : CmpIPredicate::sgt))
    return Limit{counter.position, bound, step, /*includesBound=*/false};
  if (test.getPredicate() ==
      (isLeftLower ? CmpIPredicate::sle : CmpIPredicate::sge))
    return Limit{counter.position, bound, step, /*includesBound=*/true};
  return std::nullopt;
}

static Value countTrips(ImplicitLocOpBuilder &b, Value first, Limit limit) {
  auto toIndex = [&](Value value) {
    return getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(),
                                           value);
  };
  Value low = toIndex(first), high = toIndex(limit.bound);
  if (limit.step < 0)
    std::swap(low, high);
  if (limit.includesBound)
    high = b.createOrFold<arith::AddIOp>(high,
                                         arith::ConstantIndexOp::create(b, 1));
  Value distance = b.createOrFold<arith::SubIOp>(
      b.createOrFold<arith::MaxSIOp>(high, low), low);
  return b.createOrFold<arith::CeilDivUIOp>(
      distance, arith::ConstantIndexOp::create(b, std::abs(limit.step)));
}

/// The value of `counter` after `trips` trips.
static Value advance(ImplicitLocOpBuilder &b, Value first,
                     const Counter &counter, Value trips) {
  Value change = b.createOrFold<arith::MulIOp>(
      getValueOrCreateCastToIndexLike(b, b.getLoc(), first.getType(), trips),
      counter.amount);
  return counter.subtracts ? b.createOrFold<arith::SubIOp>(first, change)
                           : b.createOrFold<arith::AddIOp>(change, first);
}

void tad::convertToCountedLoop(RewriterBase &rewriter, scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto test = condition.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test != &loop.getBeforeBody()->front() ||
      test->getNextNode() != condition ||
      !llvm::equal(condition.getArgs(), loop.getBeforeArguments()))
    return;
  SmallVector<Counter> counters;
  std::optional<Limit> limit;
  for (BlockArgument carried : loop.getAfterArguments()) {
    std::optional<Counter> counter = matchCounter(loop, carried);
    if (!counter)
      continue;
    counters.push_back(*counter);
    if (!limit)
      limit = matchLimit(loop, test, *counter);
  }
  if (!limit)
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  ValueRange inits = loop.getInits();
  Value trips = countTrips(b, inits[limit->position], *limit);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value one = arith::ConstantIndexOp::create(b, 1);
  // A loop up to a negative bound makes no trip anyway.
  auto clamp = trips.getDefiningOp<arith::MaxSIOp>();
  Value end = clamp && isZeroInteger(clamp.getRhs()) ? clamp.getLhs() : trips;
  auto counted =
      scf::ForOp::create(b, zero, end, one, inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  auto withCounters = [&](SmallVector<Value> values, Value trip) {
    for (const Counter &counter : counters)
      values[counter.position] =
          advance(b, inits[counter.position], counter, trip);
    return values;
  };
  SmallVector<Value> results = withCounters(counted.getResults(), trips);
  b.setInsertionPointToEnd(counted.getBody());
  rewriter.mergeBlocks(loop.getAfterBody(), counted.getBody(),
                       withCounters(ValueRange(counted.getRegionIterArgs()),
                                    counted.getInductionVar()));
  rewriter.replaceOp(loop, results);
}
