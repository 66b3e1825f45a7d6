// The transpose of a linear structured op: for each linear operand, the same
// loops, writing to that operand's cotangent through the map that read it.

#include "Linalg.h"
#include "PruningGenericBuilder.h"
#include "tensorad/Dialect/Decompose.h"

using namespace mlir;
using namespace mlir::tad;

static PruningGenericBuilder createBuilder(linalg::LinalgOp op,
                                           TransposeEngine &engine) {
  return {engine, op.getLoc(), getLoopSizes(op, [&](Value operand) {
            return engine.getSizes(operand);
          })};
}

/// Transposes the body of `op` into `builder`, and returns the cotangent of
/// `element` at one point. It is null if that is zero.
static FailureOr<Value> transposeBody(linalg::LinalgOp op, Value element,
                                      PruningGenericBuilder &builder,
                                      TransposeEngine &engine) {
  TransposeEngine body = engine.nest(&builder.getBody());
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (!engine.isLinear(op.getMatchingBlockArgument(operand)))
      body.setPrimal(op.getMatchingBlockArgument(operand),
                     builder.read({engine.getPrimal(operand->get()),
                                   op.getMatchingIndexingMap(operand)}));
  SmallVector<Value> seeds;
  for (OpResult result : op->getResults()) {
    Value cotangent = engine.getCotangent(result);
    seeds.push_back(
        cotangent
            ? builder.read({cotangent, op.getIndexingMapMatchingResult(result)})
            : Value());
  }
  if (failed(body.transpose(*op.getBlock(), seeds)))
    return failure();
  return body.getCotangent(element);
}

/// Adds to the cotangent of `source`, which the body sees as `element`.
static LogicalResult transposeInput(linalg::LinalgOp op, Indexed source,
                                    Value element, TransposeEngine &engine) {
  Location loc = op.getLoc();
  PruningGenericBuilder builder = createBuilder(op, engine);
  FailureOr<Value> term = transposeBody(op, element, builder, engine);
  if (failed(term) || !*term)
    return term;

  auto type = dyn_cast<RankedTensorType>(source.value.getType());
  if (!type) {
    if (!hasZeroAndSum(element.getType()))
      return emitMissingTangents(loc, element.getType());
    Value zero = createZeros(engine, loc, element.getType(), {});
    Value sum =
        builder.write({createFilled(engine, loc, {}, zero), source.map});
    Value total = builder.finish(createSum(builder, loc, sum, *term));
    return engine.accumulate(
        op, source.value,
        tensor::ExtractOp::create(engine, loc, total, ValueRange()));
  }
  if (!engine.getCotangent(source.value) &&
      coversOnce(source.map, type.getShape(), op.getStaticLoopRanges())) {
    builder.write({createEmpty(engine, loc, engine.getSizes(source.value),
                               type.getElementType()),
                   source.map});
    engine.setCotangent(source.value, builder.finish(*term));
    return success();
  }
  Value sum =
      builder.write({engine.getCotangentOrZero(source.value), source.map});
  engine.setCotangent(source.value,
                      builder.finish(createSum(builder, loc, sum, *term)));
  return success();
}

LogicalResult tad::transposeLinalg(linalg::LinalgOp op,
                                   TransposeEngine &engine) {
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Value value = operand->get();
    if (op.isDpsInit(operand) && !isWrittenOnce(op, *operand))
      continue;
    if (!engine.isLinear(value) || transposeConvolution(op, *operand, engine))
      continue;
    if (failed(transposeInput(op, {value, op.getMatchingIndexingMap(operand)},
                              op.getMatchingBlockArgument(operand), engine)))
      return failure();
  }
  for (Value scalar : engine.getLinearity().getCaptured(op))
    if (failed(transposeInput(op, indexBy(scalar, op.getNumLoops(), {}), scalar,
                              engine)))
      return failure();

  // A sum passes its cotangent on to the value that it started from.
  for (auto [init, result] :
       llvm::zip(op.getDpsInitsMutable(), op->getResults())) {
    Value cotangent = engine.getCotangent(result);
    if (!cotangent || isWrittenOnce(op, init))
      continue;
    if (classifyUpdate(op, result.getResultNumber()) != Update::Sum)
      return engine.emitNotLinear(op);
    // With no linear input, nothing has yet checked the terms that it adds.
    if (engine.getLinearity().isCustomRule()) {
      PruningGenericBuilder unused = createBuilder(op, engine);
      if (failed(transposeBody(op, getRunning(op, result.getResultNumber()),
                               unused, engine)))
        return failure();
    }
    if (failed(engine.accumulate(op, init.get(), cotangent)))
      return failure();
  }
  return success();
}
