// Rules of the `tensor` ops that reshape, join, pad and build tensors.

#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tad;

static LogicalResult transposeCast(tensor::CastOp op, TransposeEngine &engine) {
  return engine.accumulate(op, op.getSource(), engine.getCotangent(op));
}

static void batchCast(tensor::CastOp op, BatchEngine &engine) {
  engine.setBatched(op, engine.getBatched(op.getSource()));
}

static LogicalResult transposeCollapse(tensor::CollapseShapeOp op,
                                       TransposeEngine &engine) {
  return engine.accumulate(
      op, op.getSrc(),
      tensor::ExpandShapeOp::create(
          engine, op.getLoc(), op.getSrcType(), engine.getCotangent(op),
          op.getReassociationIndices(), engine.getSizes(op.getSrc())));
}

static LogicalResult transposeExpand(tensor::ExpandShapeOp op,
                                     TransposeEngine &engine) {
  return engine.accumulate(op, op.getSrc(),
                           tensor::CollapseShapeOp::create(
                               engine, op.getLoc(), engine.getCotangent(op),
                               op.getReassociationIndices()));
}

/// The groups of dimensions of a batch whose examples have `rank` dimensions.
static SmallVector<ReassociationIndices>
batchGroups(SmallVector<ReassociationIndices> groups, int64_t rank) {
  // The unit dimensions of a single element have only the batch's to join.
  if (groups.empty())
    return {llvm::to_vector<2>(llvm::seq(rank + 1))};
  for (ReassociationIndices &group : groups)
    for (int64_t &dim : group)
      ++dim;
  return prepend(ReassociationIndices{0}, groups);
}

static void batchCollapse(tensor::CollapseShapeOp op, BatchEngine &engine) {
  engine.setBatched(op, tensor::CollapseShapeOp::create(
                            engine, op.getLoc(), engine.getBatched(op.getSrc()),
                            batchGroups(op.getReassociationIndices(),
                                        op.getSrcType().getRank())));
}

static LogicalResult batchExpand(tensor::ExpandShapeOp op,
                                 BatchEngine &engine) {
  if (engine.anyBatched(op.getOutputShape()))
    return failure();
  engine.setBatched(
      op, tensor::ExpandShapeOp::create(
              engine, op.getLoc(), engine.getBatchedType(op.getType()),
              engine.getBatched(op.getSrc()),
              batchGroups(op.getReassociationIndices(), op.getType().getRank()),
              prepend(engine.getBatchSize(),
                      engine.getUniforms(op.getMixedOutputShape()))));
  return success();
}

static LogicalResult transposeReshape(tensor::ReshapeOp op,
                                      TransposeEngine &engine) {
  return engine.accumulate(op, op.getSource(),
                           createReshape(engine, op.getLoc(),
                                         engine.getCotangent(op),
                                         engine.getSizes(op.getSource())));
}

static LogicalResult batchReshape(tensor::ReshapeOp op, BatchEngine &engine) {
  if (engine.isBatched(op.getShape()))
    return failure();
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes = {engine.getBatchSize()};
  for (auto [dim, size] : llvm::enumerate(op.getType().getShape())) {
    if (ShapedType::isStatic(size)) {
      sizes.push_back(engine.getIndexAttr(size));
      continue;
    }
    Value position = arith::ConstantIndexOp::create(engine, loc, int64_t(dim));
    sizes.push_back(getValueOrCreateCastToIndexLike(
        engine, loc, engine.getIndexType(),
        tensor::ExtractOp::create(engine, loc, engine.getUniform(op.getShape()),
                                  position)));
  }
  engine.setBatched(
      op, createReshape(engine, loc, engine.getBatched(op.getSource()), sizes));
  return success();
}

/// Gives `part` the slice of the cotangent of `op` that starts at `offsets`.
static LogicalResult accumulateSlice(Operation *op, Value part,
                                     ArrayRef<OpFoldResult> offsets,
                                     TransposeEngine &engine) {
  return engine.accumulate(op, part, [&] {
    SmallVector<OpFoldResult> strides(offsets.size(), engine.getIndexAttr(1));
    return tensor::ExtractSliceOp::create(
        engine, op->getLoc(), engine.getCotangent(op->getResult(0)), offsets,
        engine.getSizes(part), strides);
  });
}

static LogicalResult transposeConcat(tensor::ConcatOp op,
                                     TransposeEngine &engine) {
  SmallVector<OpFoldResult> offsets(op.getRank(), engine.getIndexAttr(0));
  OpFoldResult &start = offsets[op.getDim()];
  for (Value input : op.getInputs()) {
    if (failed(accumulateSlice(op, input, offsets, engine)))
      return failure();
    SmallVector<Value> terms = getValueOrCreateConstantIndexOp(
        engine, op.getLoc(), {start, engine.getSizes(input)[op.getDim()]});
    start = getAsOpFoldResult(
        engine.createOrFold<arith::AddIOp>(op.getLoc(), terms[0], terms[1]));
  }
  return success();
}

static void batchConcat(tensor::ConcatOp op, BatchEngine &engine) {
  SmallVector<Value> inputs = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return engine.getBatched(input); });
  engine.setBatched(op,
                    tensor::ConcatOp::create(engine, op.getLoc(),
                                             int64_t(op.getDim()) + 1, inputs));
}

/// A pad stays one if its padding is a single value that is not on the path.
static FailureOr<bool> expandPad(tensor::PadOp op, ExpandEngine &engine) {
  Value padding = op.getConstantPaddingValue();
  if (padding && !engine.getPath().contains(padding))
    return false;
  return expandAlways(op, engine);
}

static LogicalResult jvpPad(tensor::PadOp op, JvpEngine &engine) {
  Value tangent = engine.getTangent(op.getSource());
  if (!tangent)
    return success();
  if (!isDifferentiable(op.getType()))
    return emitMissingTangents(op.getLoc(), op.getType());
  Value zero =
      createZeros(engine, op.getLoc(), getElementTypeOrSelf(tangent), {});
  engine.setTangent(op, tensor::PadOp::create(engine, op.getLoc(), op.getType(),
                                              tangent, op.getMixedLowPad(),
                                              op.getMixedHighPad(), zero));
  return success();
}

static LogicalResult transposePad(tensor::PadOp op, TransposeEngine &engine) {
  Value padding = op.getRegion().front().back().getOperand(0);
  if (engine.getLinearity().isCustomRule() && !isZero(padding))
    return engine.emitNotLinear(op);
  return accumulateSlice(op, op.getSource(),
                         engine.getPrimals(op.getMixedLowPad()), engine);
}

static LogicalResult batchPad(tensor::PadOp op, BatchEngine &engine) {
  if (engine.anyBatched(op->getOperands().drop_front()))
    return failure();
  Value padding = engine.getUniform(op.getConstantPaddingValue());
  if (padding.getParentRegion() == &op.getRegion())
    padding = engine.clone(*padding.getDefiningOp())->getResult(0);
  OpFoldResult none = engine.getIndexAttr(0);
  engine.setBatched(
      op,
      tensor::PadOp::create(
          engine, op.getLoc(), engine.getBatchedType(op.getType()),
          engine.getBatched(op.getSource()),
          prepend(none, engine.getUniforms(op.getMixedLowPad())),
          prepend(none, engine.getUniforms(op.getMixedHighPad())), padding));
  return success();
}

/// The position of each element of `op`, in order.
static SmallVector<SmallVector<int64_t>>
getPositions(tensor::FromElementsOp op) {
  SmallVector<int64_t> strides = computeStrides(op.getType().getShape());
  SmallVector<SmallVector<int64_t>> positions;
  for (int64_t element : llvm::seq(op.getType().getNumElements()))
    positions.push_back(delinearize(element, strides));
  return positions;
}

static LogicalResult transposeFromElements(tensor::FromElementsOp op,
                                           TransposeEngine &engine) {
  for (auto [element, position] :
       llvm::zip(op.getElements(), getPositions(op))) {
    auto read = [&] {
      return tensor::ExtractOp::create(
          engine, op.getLoc(), engine.getCotangent(op),
          getValueOrCreateConstantIndexOp(
              engine, op.getLoc(),
              getAsIndexOpFoldResult(op.getContext(), position)));
    };
    if (failed(engine.accumulate(op, element, read)))
      return failure();
  }
  return success();
}

static void batchFromElements(tensor::FromElementsOp op, BatchEngine &engine) {
  MLIRContext *context = op.getContext();
  SmallVector<OpFoldResult> ones(op.getType().getRank(),
                                 engine.getIndexAttr(1));
  Value rows = createEmpty(
      engine, op.getLoc(),
      prepend(engine.getBatchSize(),
              getAsIndexOpFoldResult(context, op.getType().getShape())),
      op.getType().getElementType());
  for (auto [element, position] : llvm::zip(op.getElements(), getPositions(op)))
    rows = tensor::InsertSliceOp::create(
        engine, op.getLoc(), engine.getBatched(element), rows,
        getAsIndexOpFoldResult(context, prepend(0, position)),
        prepend(engine.getBatchSize(), ones),
        prepend(engine.getIndexAttr(1), ones));
  engine.setBatched(op, rows);
}

static FailureOr<bool> expandSplat(tensor::SplatOp op, ExpandEngine &engine) {
  // `linalg.fill` takes no vector.
  if (isa<ShapedType>(op.getInput().getType()))
    return false;
  Value empty = tensor::EmptyOp::create(engine, op.getLoc(), op.getType(),
                                        op.getDynamicSizes());
  engine.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), empty);
  return true;
}

void tad::addReshapeRules(RuleSet &rules) {
  using namespace tensor;
  rules.add<CastOp, jvpLinear, transposeCast, batchCast>();
  rules.add<CollapseShapeOp, jvpLinear, transposeCollapse, batchCollapse>();
  rules.add<ExpandShapeOp, jvpLinear, transposeExpand, batchExpand>();
  rules.add<ReshapeOp, jvpLinear, transposeReshape, batchReshape>();
  rules.add<ConcatOp, jvpLinear, transposeConcat, batchConcat>();
  rules.add<FromElementsOp, jvpLinear, transposeFromElements,
            batchFromElements>();
  rules.add<PadOp, expandPad, jvpPad, transposePad, batchPad>();
  rules.add<SplatOp, expandSplat>();
  rules.add<GenerateOp, expandAlways<GenerateOp>>();
}
