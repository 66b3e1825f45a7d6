// Splits a loop that carries primals and tangents into a primal loop, which
// writes residuals to tapes, and a counted linear loop, which reads them:
//
//   %y, %dy = scf.for %i iter_args(%a = %x, %da = %dx) {
//     yield sin(%a), cos(%a) * %da
//   }
//
// becomes
//
//   %y, %tape = scf.for %i iter_args(%a = %x, %t = tad.tape) {
//     yield sin(%a), tad.record %a into %t[%i]
//   }
//   %dy = scf.for %i iter_args(%da = %dx) { yield cos(%tape[%i]) * %da }
//
// A loop inside another writes to tapes that the whole nest carries, from the
// position at which its last run ended.

#include "ControlFlow.h"
#include "FinalReads.h"
#include "Loops.h"
#include "NestTapes.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// Works on an `scf.for` or a plain `scf.while`.
class LoopSplitter {
public:
  LoopSplitter(Operation *loop, SplitEngine &engine)
      : engine(engine), linearity(engine.getLinearity()), nest(loop, engine),
        loc(loop->getLoc()), loop(loop), counted(dyn_cast<scf::ForOp>(loop)),
        body(loop->getRegions().back().front()),
        numCarried(loop->getNumResults()) {}

  LogicalResult run();

private:
  /// A value that each trip stores, in one entry of these sizes.
  struct Tape {
    Value value;
    SmallVector<OpFoldResult> sizes;
    /// What the linear loop reads.
    Value final = {};
  };

  /// The last `numCarried` of `values`, those that are linear or those that are
  /// not.
  SmallVector<Value> pick(ValueRange values, bool linear) const;
  bool isInvariant(Value value) const;
  void hoistInvariants();
  Value carry(Value init, function_ref<Value(Value)> update);
  void carryThreaded();
  bool followsFromCounter(Value size);
  void planTapes(ArrayRef<Value> stored);
  Value carryCount();
  void record(Value trips, Value trip);
  void buildLinearBody(scf::ForOp linear, const Residuals &residuals);

  SplitEngine &engine;
  Linearity &linearity;
  NestTapes nest;
  Location loc;
  Operation *loop;
  scf::ForOp counted;
  Block &body;
  unsigned numCarried;
  BitVector isLinear;
  SmallVector<Tape> tapes;
  /// The entry of the first trip, or null for 0.
  Value start;
  /// Whether `start` is a position that the nest carries.
  bool isRagged = false;
  /// The stored tensors whose sizes vary.
  SmallVector<AppendedTensor, 0> appended;
  /// The ops that compute those sizes again in the linear loop.
  DenseSet<Operation *> sizeOps;
  /// What the primal loop starts from and yields.
  SmallVector<Value> inits, yields;
  /// What the primal loop passes on to the nest, and as which of its results.
  SmallVector<std::pair<ThreadedValue, unsigned>> threaded;
};
} // namespace

SmallVector<Value> LoopSplitter::pick(ValueRange values, bool linear) const {
  SmallVector<Value> picked;
  for (auto [position, value] : llvm::enumerate(values.take_back(numCarried)))
    if (isLinear[position] == linear)
      picked.push_back(value);
  return picked;
}

bool LoopSplitter::isInvariant(Value value) const {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

void LoopSplitter::hoistInvariants() {
  moveLoopInvariantCode(
      body.getParent(),
      [&](Value value, Region *) { return isInvariant(value); },
      [&](Operation *op, Region *) {
        return !linearity.isLinear(op) && isHoistable(op);
      },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
}

/// Makes the primal loop carry one more value, and returns its argument.
Value LoopSplitter::carry(Value init, function_ref<Value(Value)> update) {
  OpBuilder::InsertionGuard guard(engine);
  engine.setInsertionPoint(&body.back());
  Value argument = body.addArgument(init.getType(), loc);
  inits.push_back(init);
  yields.push_back(update(argument));
  return argument;
}

/// Carries the tapes that the ops of the body write, and their positions.
void LoopSplitter::carryThreaded() {
  for (const ThreadedValue &value : engine.takeThreaded(body)) {
    threaded.emplace_back(value, inits.size());
    Value argument = carry(value.initial, [&](Value) { return value.current; });
    engine.replaceUsesWithIf(value.initial, argument, [&](OpOperand &use) {
      return loop->isProperAncestor(use.getOwner());
    });
    for (AppendedTensor &tensor : appended)
      if (tensor.position == value.initial)
        tensor.position = argument;
  }
}

/// Whether integer arithmetic gives `size` from the counter and from
/// invariants. If so, adds its ops to `sizeOps`.
bool LoopSplitter::followsFromCounter(Value size) {
  SetVector<Operation *> ops;
  auto isKnown = [&](Value value) {
    if (isInvariant(value) || (counted && value == counted.getInductionVar()))
      return true;
    Operation *op = value.getDefiningOp();
    ops.insert(op);
    return op && value.getType().isIntOrIndex() && isHarmless(op) &&
           isa_and_nonnull<arith::ArithDialect, affine::AffineDialect>(
               op->getDialect()) &&
           op->getNumRegions() == 0;
  };
  bool follows = isKnown(size);
  for (size_t next = 0; follows && next < ops.size(); ++next)
    follows = llvm::all_of(ops[next]->getOperands(), isKnown);
  if (follows)
    sizeOps.insert_range(ops);
  return follows;
}

/// Plans a tape for each of `stored`. A tensor whose sizes vary in the nest is
/// appended to a flat tape, and its position and sizes are stored instead.
void LoopSplitter::planTapes(ArrayRef<Value> stored) {
  engine.setInsertionPoint(&body.back());
  SetVector<Value> scalars;
  for (Value value : stored) {
    if (!isa<RankedTensorType>(value.getType()))
      scalars.insert(value);
    else if (auto sizes = nest.hoistSizes(value))
      tapes.push_back({value, *sizes});
    else
      appended.push_back(nest.append(value));
  }
  carryThreaded();
  hoistInvariants();
  for (const AppendedTensor &tensor : appended) {
    scalars.insert(tensor.position);
    for (Value size : decomposeMixedValues(tensor.sizes).second)
      if (!followsFromCounter(size))
        scalars.insert(size);
  }
  for (Value value : scalars)
    tapes.push_back({value, {}});
}

/// Makes the primal loop count its trips.
Value LoopSplitter::carryCount() {
  return carry(
      arith::ConstantIndexOp::create(engine, loc, 0), [&](Value count) {
        return createSum(engine, loc, count,
                         arith::ConstantIndexOp::create(engine, loc, 1));
      });
}

/// Makes the primal loop write the tapes. `trips` is null for an `scf.while`.
void LoopSplitter::record(Value trips, Value trip) {
  std::optional<NestTapes::Extent> extent = nest.findExtent(trips);
  isRagged = !extent && loop != nest.getRoot();
  if (extent)
    start = extent->start;
  else if (isRagged)
    start = nest.openPosition();

  // A counted loop makes room for all its trips at once.
  Value end;
  if (isRagged && trips) {
    end = createCommonSize(engine, loc, createSum(engine, loc, start, trips));
    engine.thread({start, end, /*final=*/{}});
  }
  Value index;
  {
    OpBuilder::InsertionGuard guard(engine);
    engine.setInsertionPoint(&body.back());
    index = createSum(engine, loc, start, trip);
  }
  for (Tape &tape : tapes) {
    ThreadedValue opened =
        nest.openTape(extent ? extent->length : Value(), tape.sizes,
                      getElementTypeOrSelf(tape.value));
    tape.final = opened.final;
    threaded.emplace_back(opened, inits.size());
    Value init = opened.initial;
    if (end)
      init = markAsAppend(
          reserve(engine, loc, init, end, tape.value.getType(), tape.sizes));
    carry(init, [&](Value written) {
      auto record = RecordOp::create(engine, tape.value.getLoc(), tape.value,
                                     written, index, /*grow=*/!trips);
      return start ? markAsAppend(record) : record;
    });
  }
}

void LoopSplitter::buildLinearBody(scf::ForOp linear,
                                   const Residuals &residuals) {
  engine.setInsertionPointToEnd(linear.getBody());
  IRMapping mapping;
  Value trip = linear.getInductionVar();
  if (counted)
    mapping.map(body.getArgument(0), createCounter(engine, counted, trip));
  Value index = createSum(engine, loc, start, trip);
  for (const Tape &tape : tapes)
    mapping.map(tape.value,
                createEntryRead(engine, tape.value.getLoc(), tape.final, index,
                                tape.value.getType(), tape.sizes));
  for (Operation &op : body)
    if (sizeOps.contains(&op))
      engine.clone(op, mapping);
  for (const AppendedTensor &tensor : appended)
    mapping.map(tensor.value, tensor.read(engine, mapping));
  mapping.map(
      pick(body.getArguments().slice(counted ? 1 : 0, numCarried), true),
      linear.getRegionIterArgs());
  for (Value argument : linear.getRegionIterArgs())
    linearity.insert(argument);
  engine.moveLinearOps(body, residuals, mapping);
  scf::YieldOp::create(
      engine, loc,
      llvm::map_to_vector(
          pick(body.back().getOperands(), true),
          [&](Value value) { return mapping.lookupOrDefault(value); }));
}

LogicalResult LoopSplitter::run() {
  assert((isa<scf::ForOp, scf::WhileOp>(loop)) && "expected a loop of scf");
  for (Value result : loop->getResults())
    isLinear.push_back(linearity.contains(result));
  inits = pick(loop->getOperands(), false);
  yields = pick(body.back().getOperands(), false);
  FinalReads finalReads(loop, nest.getRoot(), linearity);
  carryThreaded();
  hoistInvariants();
  Residuals residuals =
      engine.planResiduals(body, pick(body.back().getOperands(), true),
                           counted ? counted.getInductionVar() : Value(),
                           SplitEngine::Economy::Time);
  for (Value value : residuals.stored)
    if (failed(checkStorable(value)))
      return failure();
  planTapes(residuals.stored.getArrayRef());

  engine.setInsertionPoint(loop);
  Value trips = counted ? createTripCount(engine, counted) : Value();
  unsigned countPosition = inits.size();
  Value trip;
  if (counted && hasConstantStride(counted)) {
    OpBuilder::InsertionGuard guard(engine);
    engine.setInsertionPoint(&body.back());
    trip = createTrip(engine, counted);
  } else {
    trip = carryCount();
  }
  if (!tapes.empty())
    record(trips, trip);

  Operation *primal = nullptr;
  if (counted) {
    SmallVector<Value> operands = loop->getOperands().drop_back(numCarried);
    llvm::append_range(operands, inits);
    primal = rebuild(engine, loop, operands, ValueRange(inits).getTypes());
  } else {
    scf::WhileOp plain = createPlainWhile(engine, loc, inits);
    plain.getAfter().takeBody(*body.getParent());
    primal = plain;
    trips = plain.getResult(countPosition);
    if (isRagged)
      nest.passOn({start, /*current=*/{}, /*final=*/{}},
                  createSum(engine, loc, start, trips));
  }
  scf::ForOp linear =
      createCountedLoop(engine, loc, trips, pick(loop->getOperands(), true));
  buildLinearBody(linear, residuals);
  engine.setInsertionPoint(linear);
  for (auto [value, position] : threaded)
    nest.passOn(value, primal->getResult(position));

  body.back().setOperands(yields);
  engine.eraseLinearArguments(body);
  engine.replaceSplitOp(loop, primal->getResults(), linear.getResults());
  return success();
}

LogicalResult tad::splitLoop(LoopLikeOpInterface loop, SplitEngine &engine) {
  return LoopSplitter(loop, engine).run();
}
