// A counted loop has tapes of a known length, and may become a kernel. Each of
// its counters is computed from the number of the trip:
//
//   scf.while (%i = %first) { scf.condition(%i < %n) } do { f(%i); %i + 1 }
// ->
//   scf.for %trip = 0 to max(%n, %first) - %first { f(%first + %trip) }

#include "CountedLoops.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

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

/// `following` is what `carried` is on the next trip.
static std::optional<Counter>
matchCounter(scf::WhileOp loop, BlockArgument carried, Value following) {
  unsigned position = carried.getArgNumber();
  Operation *next = following.getDefiningOp();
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

/// `values`, but with the value of each counter after `trips` trips.
static SmallVector<Value> withCounters(ImplicitLocOpBuilder &b,
                                       ArrayRef<Counter> counters,
                                       ValueRange inits, ValueRange values,
                                       Value trips) {
  SmallVector<Value> all = values;
  for (const Counter &counter : counters)
    all[counter.position] = advance(b, inits[counter.position], counter, trips);
  return all;
}

/// Its body is empty, and has no terminator.
static scf::ForOp createLoop(ImplicitLocOpBuilder &b, Value end,
                             ValueRange inits) {
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value one = arith::ConstantIndexOp::create(b, 1);
  return scf::ForOp::create(b, zero, end, one, inits,
                            [](OpBuilder &, Location, Value, ValueRange) {});
}

/// The trips of a loop that ends each with `test`, on `counter` before or after
/// its step. Null, and nothing is built, if that does not say.
static Value countRotatedTrips(ImplicitLocOpBuilder &b, scf::WhileOp loop,
                               arith::CmpIOp test, const Counter &counter,
                               Value following) {
  std::optional<int64_t> amount = getConstantIntValue(counter.amount);
  Value bound = test.getRhs();
  if (!amount || !llvm::isInt<32>(*amount) || bound.getType().isInteger(1) ||
      (!bound.getType().isIndex() &&
       bound.getType().getIntOrFloatBitWidth() > 64) ||
      !loop.isDefinedOutsideOfLoop(bound) ||
      (test.getLhs() != following &&
       test.getLhs() != loop.getBeforeArguments()[counter.position]))
    return nullptr;
  int64_t step = counter.subtracts ? -*amount : *amount;
  CmpIPredicate predicate = test.getPredicate();
  bool isSigned =
      predicate == (step > 0 ? CmpIPredicate::slt : CmpIPredicate::sgt);
  bool isUnsigned =
      predicate == (step > 0 ? CmpIPredicate::ult : CmpIPredicate::ugt);
  // A step that is a power of two meets the bound on its first way round, or
  // never.
  if (predicate == CmpIPredicate::ne
          ? !llvm::isPowerOf2_64(std::abs(step))
          : std::abs(step) != 1 || !(isSigned || isUnsigned))
    return nullptr;

  Value one = arith::ConstantIndexOp::create(b, 1);
  Value low = loop.getInits()[counter.position], high = bound;
  if (test.getLhs() == following)
    low = advance(b, low, counter, one);
  if (step < 0)
    std::swap(low, high);
  if (isSigned)
    high = b.createOrFold<arith::MaxSIOp>(high, low);
  if (isUnsigned)
    high = b.createOrFold<arith::MaxUIOp>(high, low);
  Value distance = b.createOrFold<arith::SubIOp>(high, low);
  if (!distance.getType().isIndex())
    distance = b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), distance);
  Value steps = b.createOrFold<arith::DivUIOp>(
      distance, arith::ConstantIndexOp::create(b, std::abs(step)));
  // A count that looks negative must not mean no trip.
  constexpr int64_t kEndless = int64_t(1) << 62;
  steps = b.createOrFold<arith::MinUIOp>(
      steps, arith::ConstantIndexOp::create(b, kEndless));
  return b.createOrFold<arith::AddIOp>(steps, one);
}

/// LLVM's optimizer moves each test to the end of its loop:
///
///   scf.while (%i = %first) { f(%i); scf.condition(%i + 1 != %n) %i + 1 }
static void convertRotatedLoop(RewriterBase &rewriter, scf::WhileOp loop,
                               arith::CmpIOp test) {
  OperandRange passed = loop.getConditionOp().getArgs();
  IRMapping forwarded;
  forwarded.map(loop.getAfterArguments(), passed);
  SmallVector<Value> yielded =
      llvm::map_to_vector(loop.getYieldOp().getOperands(), [&](Value value) {
        return forwarded.lookupOrDefault(value);
      });
  // A result that no trip hands to the next is carried too, from a zero.
  SetVector<Value> added;
  for (auto [result, value] : llvm::zip_equal(loop.getResults(), passed))
    if (!result.use_empty() && !llvm::is_contained(yielded, value))
      added.insert(value);
  if (!llvm::all_of(added, [](Value value) {
        return value.getType().isIntOrIndexOrFloat();
      }))
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Counter> counters;
  Value trips;
  for (auto [carried, following] :
       llvm::zip_equal(loop.getBeforeArguments(), yielded)) {
    std::optional<Counter> counter = matchCounter(loop, carried, following);
    if (!counter)
      continue;
    counters.push_back(*counter);
    if (!trips)
      trips = countRotatedTrips(b, loop, test, *counter, following);
  }
  if (!trips)
    return;

  SmallVector<Value> inits = loop.getInits();
  for (Value value : added) {
    inits.push_back(createScalar(b, b.getLoc(), value.getType(), 0));
    yielded.push_back(value);
  }
  scf::ForOp counted = createLoop(b, trips, inits);
  SmallVector<Value> last =
      withCounters(b, counters, inits, counted.getResults(), trips);
  for (auto [result, value] : llvm::zip_equal(loop.getResults(), passed))
    if (!result.use_empty())
      rewriter.replaceAllUsesWith(
          result, last[llvm::find(yielded, value) - yielded.begin()]);
  rewriter.setInsertionPoint(loop.getConditionOp());
  rewriter.replaceOpWithNewOp<scf::YieldOp>(loop.getConditionOp(), yielded);
  b.setInsertionPointToEnd(counted.getBody());
  SmallVector<Value> current =
      withCounters(b, counters, inits, counted.getRegionIterArgs(),
                   counted.getInductionVar());
  rewriter.mergeBlocks(&loop.getBefore().front(), counted.getBody(),
                       ArrayRef(current).drop_back(added.size()));
  rewriter.eraseOp(loop);
}

void tad::convertToCountedLoop(RewriterBase &rewriter, scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto test = condition.getCondition().getDefiningOp<arith::CmpIOp>();
  if (test && llvm::hasSingleElement(*loop.getAfterBody()))
    return convertRotatedLoop(rewriter, loop, test);
  if (!test || test != &loop.getBeforeBody()->front() ||
      test->getNextNode() != condition ||
      !llvm::equal(condition.getArgs(), loop.getBeforeArguments()))
    return;
  SmallVector<Counter> counters;
  std::optional<Limit> limit;
  for (BlockArgument carried : loop.getAfterArguments()) {
    std::optional<Counter> counter = matchCounter(
        loop, carried, loop.getYieldOp().getOperand(carried.getArgNumber()));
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
  // A loop up to a negative bound makes no trip anyway.
  auto clamp = trips.getDefiningOp<arith::MaxSIOp>();
  Value end = clamp && isZeroInteger(clamp.getRhs()) ? clamp.getLhs() : trips;
  scf::ForOp counted = createLoop(b, end, inits);
  SmallVector<Value> results =
      withCounters(b, counters, inits, counted.getResults(), trips);
  b.setInsertionPointToEnd(counted.getBody());
  rewriter.mergeBlocks(loop.getAfterBody(), counted.getBody(),
                       withCounters(b, counters, inits,
                                    counted.getRegionIterArgs(),
                                    counted.getInductionVar()));
  rewriter.replaceOp(loop, results);
}
