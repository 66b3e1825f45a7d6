#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::affine;

/// What a reduction starts from. Upstream has no identity for `assign`, and its
/// lowering of the loop then crashes.
///
/// Reproducer: ControlFlow/affine-assign.mlir
static Value createIdentity(OpBuilder &builder, Location loc,
                            arith::AtomicRMWKind kind, Type type) {
  if (kind != arith::AtomicRMWKind::assign)
    return arith::getIdentityValue(kind, type, builder, loc);
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor::EmptyOp::create(
        builder, loc, tensor,
        SmallVector<Value>(tensor.getNumDynamicDims(),
                           arith::ConstantIndexOp::create(builder, loc, 0)));
  if (TypedAttr zero = builder.getZeroAttr(type))
    return arith::ConstantOp::create(builder, loc, zero);
  return ub::PoisonOp::create(builder, loc, type);
}

/// Makes a parallel loop with results a nest of loops that carry them.
static LogicalResult serializeReductions(AffineParallelOp op,
                                         PatternRewriter &rewriter) {
  if (op.getNumResults() == 0)
    return failure();
  Location loc = op.getLoc();
  auto kinds = llvm::map_to_vector(op.getReductions(), [](Attribute kind) {
    return arith::AtomicRMWKind(cast<IntegerAttr>(kind).getInt());
  });
  SmallVector<Value> carried, point, results;
  for (auto [kind, type] : llvm::zip_equal(kinds, op.getResultTypes()))
    carried.push_back(createIdentity(rewriter, loc, kind, type));
  // Hands the values of the innermost loop so far to what surrounds it.
  auto leave = [&](ValueRange values) {
    if (results.empty())
      results = values;
    else
      AffineYieldOp::create(rewriter, loc, values);
  };
  for (auto [dim, step] : llvm::enumerate(op.getSteps())) {
    auto loop = AffineForOp::create(
        rewriter, loc, op.getLowerBoundsOperands(), op.getLowerBoundMap(dim),
        op.getUpperBoundsOperands(), op.getUpperBoundMap(dim), step, carried);
    leave(loop.getResults());
    point.push_back(loop.getInductionVar());
    carried = ValueRange(loop.getRegionIterArgs());
    rewriter.setInsertionPointToStart(loop.getBody());
  }
  SmallVector<Value> terms = tad::inlineBlock(rewriter, *op.getBody(), point);
  for (auto [kind, running, term] : llvm::zip_equal(kinds, carried, terms))
    if (kind != arith::AtomicRMWKind::assign)
      term = arith::getReductionOp(kind, rewriter, loc, running, term);
  leave(terms);
  rewriter.replaceOp(op, results);
  return success();
}

/// Upstream's pattern would drop the attribute `tad.checkpoint`.
static LogicalResult lowerCheckpointedLoop(AffineForOp op,
                                           PatternRewriter &rewriter) {
  if (!op->hasAttr(tad::TadDialect::kCheckpointAttrName))
    return failure();
  Value first = lowerAffineLowerBound(op, rewriter);
  Value end = lowerAffineUpperBound(op, rewriter);
  Value step =
      arith::ConstantIndexOp::create(rewriter, op.getLoc(), op.getStepAsInt());
  auto loop = scf::ForOp::create(rewriter, op.getLoc(), first, end, step,
                                 op.getInits());
  loop->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.eraseBlock(loop.getBody());
  rewriter.inlineRegionBefore(op.getRegion(), loop.getRegion(),
                              loop.getRegion().end());
  rewriter.replaceOp(op, loop);
  return success();
}

LogicalResult tad::lowerAffine(Operation *op) {
  RewritePatternSet patterns(op->getContext());
  populateAffineToStdConversionPatterns(patterns);
  patterns.add(serializeReductions, /*benefit=*/2);
  patterns.add(lowerCheckpointedLoop, /*benefit=*/2);
  ConversionTarget target(*op->getContext());
  target.addIllegalDialect<AffineDialect>();
  // These have no such pattern, and are valid anywhere.
  target.addLegalOp<AffineDelinearizeIndexOp, AffineLinearizeIndexOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  // The folds of affine loops simplify their bounds wrongly.
  // Reproducer: Canonicalization/affine-loop-bound.mlir
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.allowPatternRollback = false;
  return applyPartialConversion(op, target, std::move(patterns), config);
}

/// The operands of `op` that must be affine dimensions or symbols.
static ValueRange getAffineOperands(Operation *op) {
  return TypeSwitch<Operation *, ValueRange>(op)
      .Case([](AffineForOp loop) { return loop.getControlOperands(); })
      .Case<AffineIfOp, AffineParallelOp>(
          [](Operation *op) { return op->getOperands(); })
      .Case<AffineReadOpInterface, AffineWriteOpInterface>(
          [](auto access) { return access.getMapOperands(); })
      .Default(ValueRange());
}

LogicalResult tad::lowerMisplacedAffineOps(Operation *root) {
  SmallVector<Operation *> misplaced;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::all_of(getAffineOperands(op),
                     [](Value operand) { return isValidDim(operand); }))
      return WalkResult::advance();
    misplaced.push_back(op);
    return WalkResult::skip();
  });
  return success(llvm::all_of(
      misplaced, [](Operation *op) { return succeeded(lowerAffine(op)); }));
}
