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

#include "ControlFlow.h"
#include "Loops.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// Works on an `scf.for` or a plain `scf.while`.
class LoopSplitter {
public:
  LoopSplitter(Operation *loop, SplitEngine &engine)
      : engine(engine), linearity(engine.getLinearity()), loc(loop->getLoc()),
        loop(loop), body(loop->getRegions().back().front()),
        numCarried(loop->getNumResults()) {}

  LogicalResult run();

private:
  /// A value that each iteration stores.
  struct Tape {
    Value value;
    SmallVector<OpFoldResult> sizes;
    /// Among the results of the primal loop.
    unsigned position = 0;
  };

  /// The last `numCarried` of `values`, those that are linear or those that are
  /// not.
  SmallVector<Value> pick(ValueRange values, bool linear) const;
  bool isInvariant(OpFoldResult size) const;
  void hoistInvariants();
  void planTapes(ArrayRef<Value> stored);
  Value carry(Value init, function_ref<Value(Value)> update);
  void record(Value trips);
  void buildLinearBody(scf::ForOp linear, Operation *primal,
                       const Residuals &residuals);

  SplitEngine &engine;
  Linearity &linearity;
  Location loc;
  Operation *loop;
  Block &body;
  unsigned numCarried;
  BitVector isLinear;
  SmallVector<Tape> tapes;
  /// What the primal loop starts from and yields.
  SmallVector<Value> inits, yields;
};
} // namespace

SmallVector<Value> LoopSplitter::pick(ValueRange values, bool linear) const {
  SmallVector<Value> picked;
  for (auto [position, value] : llvm::enumerate(values.take_back(numCarried)))
    if (isLinear[position] == linear)
      picked.push_back(value);
  return picked;
}

bool LoopSplitter::isInvariant(OpFoldResult size) const {
  auto value = dyn_cast<Value>(size);
  return !value || !loop->isAncestor(value.getParentBlock()->getParentOp());
}

void LoopSplitter::hoistInvariants() {
  // A loop of no trips may hold a read that would be out of range.
  auto readsAtPosition = [](Operation *op) {
    return isa<tensor::ExtractOp, tensor::InsertOp, tensor::ExtractSliceOp,
               tensor::InsertSliceOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  moveLoopInvariantCode(
      body.getParent(),
      [&](Value value, Region *) { return isInvariant(value); },
      [&](Operation *op, Region *) {
        return isHarmless(op) && !linearity.isLinear(op) &&
               !op->walk(readsAtPosition).wasInterrupted();
      },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
}

/// Whether `value` is an inner loop's tape, perhaps passed on by branches.
static bool isTape(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<RegionBranchOpInterface>(op))
    return isa_and_nonnull<RecordOp>(op);
  return llvm::any_of(op->getRegions(), [&](Region &region) {
    Operation *last = region.empty() ? nullptr : &region.back().back();
    return isa_and_nonnull<scf::YieldOp, YieldOp>(last) &&
           last->getNumOperands() == op->getNumResults() &&
           isTape(last->getOperand(cast<OpResult>(value).getResultNumber()));
  });
}

/// Plans a tape for each of `stored`. Sizes that vary between trips get tapes
/// too, which come first, since reading a value needs its sizes. The exception
/// is an inner loop's tape, which may be read back larger than it was.
void LoopSplitter::planTapes(ArrayRef<Value> stored) {
  engine.setInsertionPoint(&body.back());
  SmallVector<Tape> values;
  for (Value value : stored)
    values.push_back({value, getSizes(engine, loc, value)});
  hoistInvariants();
  SetVector<Value> varyingSizes;
  for (const Tape &tape : values)
    for (OpFoldResult size : tape.sizes)
      if (!isInvariant(size) && !isTape(tape.value))
        varyingSizes.insert(cast<Value>(size));
  for (Value size : varyingSizes)
    tapes.push_back({size, {}});
  for (const Tape &tape : values)
    if (!varyingSizes.contains(tape.value))
      tapes.push_back(tape);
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

/// Makes the primal loop write the tapes. If `trips` is null, as for an
/// `scf.while`, the first value that this adds to the loop counts the trips.
void LoopSplitter::record(Value trips) {
  engine.setInsertionPoint(loop);
  Value zero = arith::ConstantIndexOp::create(engine, loc, 0), trip;
  auto counted = dyn_cast<scf::ForOp>(loop);
  if (counted && isCounted(counted))
    trip = counted.getInductionVar();
  else
    trip = carry(zero, [&](Value count) {
      return createSum(engine, loc, count,
                       arith::ConstantIndexOp::create(engine, loc, 1));
    });

  for (Tape &tape : tapes) {
    bool grows = !trips;
    SmallVector<OpFoldResult> room = {trips ? getAsOpFoldResult(trips) : zero};
    for (OpFoldResult size : tape.sizes) {
      grows |= !isInvariant(size);
      room.push_back(isInvariant(size) ? size : zero);
    }
    auto [shape, dynamic] = decomposeMixedValues(room);
    auto type = RankedTensorType::get(shape, getElementTypeOrSelf(tape.value));
    tape.position = inits.size();
    carry(TapeOp::create(engine, loc, type, dynamic), [&](Value written) {
      return RecordOp::create(engine, tape.value.getLoc(), tape.value, written,
                              trip, grows);
    });
  }
}

void LoopSplitter::buildLinearBody(scf::ForOp linear, Operation *primal,
                                   const Residuals &residuals) {
  engine.setInsertionPointToEnd(linear.getBody());
  IRMapping mapping;
  Value trip = linear.getInductionVar();
  if (auto counted = dyn_cast<scf::ForOp>(primal))
    mapping.map(counted.getInductionVar(),
                createCounter(engine, counted, trip));
  for (const Tape &tape : tapes) {
    Value written = primal->getResult(tape.position);
    SmallVector<OpFoldResult> sizes = tape.sizes;
    for (auto [dim, size] : llvm::enumerate(sizes)) {
      auto value = dyn_cast<Value>(size);
      if (!value || value.getParentBlock() != &body)
        continue;
      // The primal loop is half built, so no size can be traced through it.
      size = mapping.contains(value)
                 ? mapping.lookup(value)
                 : tensor::DimOp::create(engine, loc, written, dim + 1);
    }
    mapping.map(tape.value,
                createEntryRead(engine, tape.value.getLoc(), written, trip,
                                tape.value.getType(), sizes));
  }
  unsigned first = isa<scf::ForOp>(primal) ? 1 : 0;
  mapping.map(pick(body.getArguments().slice(first, numCarried), true),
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
  auto counted = dyn_cast<scf::ForOp>(loop);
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
  inits = pick(loop->getOperands(), false);
  yields = pick(body.back().getOperands(), false);
  size_t numPrimals = inits.size();
  record(trips);

  Operation *primal = nullptr;
  if (counted) {
    SmallVector<Value> operands = loop->getOperands().drop_back(numCarried);
    llvm::append_range(operands, inits);
    primal = rebuild(engine, loop, operands, ValueRange(inits).getTypes());
  } else {
    scf::WhileOp plain = createPlainWhile(engine, loc, inits);
    plain.getAfter().takeBody(*body.getParent());
    primal = plain;
    trips = plain.getResult(numPrimals);
  }
  scf::ForOp linear =
      createCountedLoop(engine, loc, trips, pick(loop->getOperands(), true));
  buildLinearBody(linear, primal, residuals);

  body.back().setOperands(yields);
  engine.eraseLinearArguments(body);
  engine.replaceSplitOp(loop, primal->getResults(), linear.getResults());
  return success();
}

LogicalResult tad::splitLoop(LoopLikeOpInterface loop, SplitEngine &engine) {
  return LoopSplitter(loop, engine).run();
}
