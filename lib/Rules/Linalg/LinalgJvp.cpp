// The JVP of a structured op: for each result, structured ops that recompute
// the scalars they need from the operands, and store nothing else.

#include "Linalg.h"
#include "PruningGenericBuilder.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Rules/Expr.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A copy of an op's body, from which one result's tangent is computed.
class TangentBuilder : public PruningGenericBuilder {
public:
  TangentBuilder(linalg::LinalgOp op, unsigned result, JvpEngine &engine)
      : PruningGenericBuilder(engine, op.getLoc(), getLoopSizes(engine, op)),
        op(op), init(*op.getDpsInitOperand(result)), engine(engine),
        copies(copyBody(op)) {}

  Expr getCopy(Value value) {
    return {*this, op.getLoc(), copies.lookupOrDefault(value)};
  }
  Expr getTangent(Value value) {
    return {*this, op.getLoc(), engine.getTangent(getCopy(value))};
  }
  /// `tensor`, indexed like the result.
  Indexed likeResult(Value tensor) {
    return {tensor, op.getMatchingIndexingMap(&init)};
  }

  /// Differentiates the body. The running value of a sum has the tangent `sum`.
  LogicalResult differentiate(Value sum = {});

private:
  linalg::LinalgOp op;
  OpOperand &init;
  JvpEngine &engine;
  IRMapping copies;
};
} // namespace

LogicalResult TangentBuilder::differentiate(Value sum) {
  IRMapping local = copies;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (op.isScalar(operand))
      local.erase(op.getMatchingBlockArgument(operand));
  engine.adopt(local);
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Value element = getCopy(op.getMatchingBlockArgument(operand));
    Value tangent = engine.getTangent(operand->get());
    bool isRunning = op.isDpsInit(operand) && !isWrittenOnce(op, *operand);
    if (tangent && !isRunning && !op.isScalar(operand))
      engine.setTangent(element,
                        read({tangent, op.getMatchingIndexingMap(operand)}));
  }
  if (sum)
    engine.setTangent(getCopy(op.getMatchingBlockArgument(&init)), sum);

  // Rules may replace ops of the body. A temporary terminator uses each copy,
  // so its operands are the replacements afterwards.
  SmallVector<Value> originals;
  for (auto [original, copy] : copies.getValueMap())
    if (copy.getParentBlock() == &getBody())
      originals.push_back(original);
  auto tracker = linalg::YieldOp::create(
      *this, op.getLoc(), llvm::map_to_vector(originals, [&](Value original) {
        return copies.lookup(original);
      }));
  LogicalResult status = engine.differentiate(getBody());
  copies.map(originals, tracker.getOperands());
  tracker.erase();
  return status;
}

static Value createEmptyLike(OpBuilder &builder, Value like, Type element) {
  return createEmpty(builder, like.getLoc(),
                     getSizes(builder, like.getLoc(), like), element);
}

static FailureOr<Value> jvpMap(linalg::LinalgOp op, unsigned result,
                               JvpEngine &engine) {
  TangentBuilder builder(op, result, engine);
  if (failed(builder.differentiate()))
    return failure();
  Value tangent = builder.getTangent(getYielded(op, result));
  if (!tangent)
    return Value();
  // Read the primal result and do not recompute it: the slope of exp, for one,
  // is its result.
  Value primal = op->getResult(result);
  Value element = builder.getCopy(getYielded(op, result));
  if (!isa<BlockArgument>(element) &&
      element.getParentBlock() == &builder.getBody())
    element.replaceAllUsesWith(builder.read(builder.likeResult(primal)));
  builder.write(
      builder.likeResult(createEmptyLike(engine, primal, element.getType())));
  return builder.finish(tangent);
}

/// One contraction for each factor that has a tangent, with the plain product.
static Value jvpContraction(linalg::LinalgOp op, JvpEngine &engine) {
  Value init = op.getDpsInits().front(), sum = engine.getTangent(init);
  for (OpOperand *factor : op.getDpsInputOperands()) {
    Value tangent = engine.getTangent(factor->get());
    if (!tangent)
      continue;
    Value start = sum ? sum : createZerosLike(engine, op.getLoc(), init);
    auto term = cast<linalg::LinalgOp>(engine.clone(*op));
    term->setOperand(factor->getOperandNumber(), tangent);
    term.setDpsInitOperand(0, start);
    sum = term->getResult(0);
  }
  return sum;
}

static FailureOr<Value> jvpSum(linalg::LinalgOp op, unsigned result,
                               JvpEngine &engine) {
  Value init = op.getDpsInits()[result];
  Value start = engine.getTangentOrZero(init);
  TangentBuilder builder(op, result, engine);
  Value sum = builder.write(builder.likeResult(start));
  if (failed(builder.differentiate(sum)))
    return failure();
  Value tangent = builder.getTangent(getYielded(op, result));
  return tangent == sum ? engine.getTangent(init) : builder.finish(tangent);
}

/// Whether `candidate` is one of the values that gave `combiner` its `result`.
static Expr isWinner(Operation *combiner, Expr candidate, Expr result) {
  Expr ties = isEqual(candidate, result);
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(combiner))
    return ties;
  return ties.make<arith::OrIOp>(
      ties, compare(arith::CmpFPredicate::UNO, candidate, candidate));
}

/// Whether `init` is the infinity that every term beats or ties with.
static bool isIdentity(Operation *combiner, Value init) {
  std::optional<APFloat> constant = matchUniformFloat(init);
  return constant && constant->isInfinity() &&
         constant->isNegative() ==
             isa<arith::MaximumFOp, arith::MaxNumFOp>(combiner);
}

/// The mean of the tangents of the terms that equal the result.
static FailureOr<Value> jvpExtremum(linalg::LinalgOp op, unsigned result,
                                    JvpEngine &engine) {
  Location loc = op.getLoc();
  Operation *combiner = getYielded(op, result).getDefiningOp();
  Value term =
      combiner->getOperand(combiner->getOperand(0) == getRunning(op, result));
  Value best = op->getResult(result), init = op.getDpsInits()[result];
  Type element = term.getType();
  Type counter =
      engine.getIntegerType(std::max(32U, element.getIntOrFloatBitWidth()));
  Expr bestExpr(engine, loc, best);
  Type counts = cast<ShapedType>(best.getType()).clone(counter);

  Value ties = createZeros(engine, loc, counts, getSizes(engine, loc, best));
  Value total = createZerosLike(engine, loc, best);
  if (!isIdentity(combiner, init)) {
    Dual start(engine, loc, init);
    Expr wins = isWinner(combiner, start, bestExpr);
    ties = wins.make<arith::ExtUIOp>(counts, wins);
    if (!start.d.isNull())
      total = where(wins, start.d, start.constant(0));
  }
  auto findWinners = [&](TangentBuilder &builder) {
    return isWinner(combiner, builder.getCopy(term),
                    {builder, loc, builder.read(builder.likeResult(best))});
  };
  {
    TangentBuilder builder(op, result, engine);
    Value won =
        arith::ExtUIOp::create(builder, loc, counter, findWinners(builder));
    ties = builder.finish(
        createSum(builder, loc, builder.write(builder.likeResult(ties)), won));
  }
  TangentBuilder builder(op, result, engine);
  if (failed(builder.differentiate()))
    return failure();
  if (Expr tangent = builder.getTangent(term); !tangent.isNull()) {
    Value won = where(findWinners(builder), tangent, tangent.constant(0));
    total = builder.finish(
        createSum(builder, loc, builder.write(builder.likeResult(total)), won));
  } else if (!engine.getTangent(init)) {
    return Value();
  }
  // An `f16` cannot hold every count.
  Type reals = widenToF32(best.getType());
  Expr share = 1 / bestExpr.make<arith::SIToFPOp>(reals, ties);
  if (reals != best.getType())
    share = share.make<arith::TruncFOp>(best.getType(), share);
  return Value(chain({engine, loc, total}, share));
}

static FailureOr<Value> jvpResult(linalg::LinalgOp op, unsigned result,
                                  JvpEngine &engine) {
  if (isContraction(op))
    return jvpContraction(op, engine);
  switch (classifyUpdate(op, result)) {
  case Update::Map:
    return jvpMap(op, result, engine);
  case Update::Sum:
    return jvpSum(op, result, engine);
  case Update::Extremum:
    return jvpExtremum(op, result, engine);
  case Update::Recurrence:
    break;
  }
  llvm_unreachable("a recurrence is expanded into loops beforehand");
}

LogicalResult tad::jvpLinalg(linalg::LinalgOp op, JvpEngine &engine) {
  if (!op.hasPureTensorSemantics())
    return emitMissingRule(op);
  for (OpResult result : op->getResults()) {
    if (!engine.getPath().contains(result))
      continue;
    FailureOr<Value> tangent = jvpResult(op, result.getResultNumber(), engine);
    if (failed(tangent))
      return failure();
    if (*tangent)
      engine.setTangent(
          result, castTo(engine, op.getLoc(), *tangent, result.getType()));
  }
  return success();
}
