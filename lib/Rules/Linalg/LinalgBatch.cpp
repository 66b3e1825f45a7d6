// Batches a structured op by adding a parallel loop over the examples, so that
// a contraction stays one.

#include "Linalg.h"
#include "PruningGenericBuilder.h"
#include "Rules/Families.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tad;

/// Copies the body of `op` for a new outermost loop over the examples.
static void copyBodyForBatch(linalg::LinalgOp op,
                             PruningGenericBuilder &builder, IRMapping &copies,
                             BatchEngine &engine) {
  Location loc = op.getLoc();
  Value example = linalg::IndexOp::create(builder, loc, 0);
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  DenseMap<Value, Value> rowsOfExample;
  for (Value value : captured) {
    bool isScalar = !isa<RankedTensorType>(value.getType());
    if (engine.isBatched(value) && isScalar) {
      copies.map(value, builder.read(indexBy(engine.getBatched(value),
                                             op.getNumLoops() + 1, 0)));
      continue;
    }
    copies.map(value, engine.getExample(builder, value, example));
    if (engine.isBatched(value))
      rowsOfExample[copies.lookup(value)] = engine.getBatched(value);
  }
  for (Operation &scalar : op.getBlock()->without_terminator())
    builder.clone(scalar, copies);

  auto isInNestedLinalgOp = [&](Operation *nested) {
    auto owner = nested->getParentOfType<linalg::LinalgOp>();
    return owner && builder.getBody().findAncestorOpInBlock(*owner);
  };
  builder.getBody().walk([&](Operation *nested) {
    auto index = dyn_cast<linalg::IndexOp>(nested);
    if (index && index != example.getDefiningOp() && !isInNestedLinalgOp(index))
      index.setDim(index.getDim() + 1);
    auto extract = dyn_cast<tensor::ExtractOp>(nested);
    if (Value rows =
            extract ? rowsOfExample.lookup(extract.getTensor()) : Value())
      extract->setOperands(prepend(
          rows, prepend(example, SmallVector<Value>(extract.getIndices()))));
  });
}

LogicalResult tad::batchLinalg(linalg::LinalgOp op, BatchEngine &engine) {
  if (!op.hasPureTensorSemantics())
    return failure();
  auto exampleSizes = [&](Value value) {
    return llvm::to_vector(llvm::drop_begin(engine.getBatchedSizes(value)));
  };
  PruningGenericBuilder builder(
      engine, op.getLoc(),
      prepend(engine.getBatchSize(), getLoopSizes(op, exampleSizes)));
  IRMapping copies;
  SmallVector<Value> elements;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    AffineMap uniform = op.getMatchingIndexingMap(&operand).shiftDims(1);
    AffineMap batched = uniform.insertResult(engine.getAffineDimExpr(0), 0);
    if (op.isDpsInit(&operand))
      elements.push_back(builder.write(
          {isUsedForShapeOnly(operand)
               ? createEmpty(engine, op.getLoc(), engine.getBatchedSizes(value),
                             getElementTypeOrSelf(value))
               : engine.getBatched(value),
           batched}));
    else
      elements.push_back(builder.read(
          {engine.get(value), engine.isBatched(value) ? batched : uniform}));
  }
  copies.map(op.getBlock()->getArguments(), elements);
  copyBodyForBatch(op, builder, copies, engine);

  SmallVector<Value> yielded =
      llvm::map_to_vector(op.getBlock()->back().getOperands(),
                          [&](Value value) { return copies.lookup(value); });
  linalg::GenericOp batched =
      builder.finish(yielded, prepend(utils::IteratorType::parallel,
                                      op.getIteratorTypesArray()));
  for (auto [result, rows] : llvm::zip(op->getResults(), batched.getResults()))
    engine.setBatched(result, rows);
  return success();
}
