// Ops that upstream lowers wrongly in some cases. Each is lowered here, or
// restated in a form that upstream gets right.

#include "Dialect/Workarounds/Tosa.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tad;

static SmallVector<int64_t> getConstantShape(Value shape) {
  return llvm::to_vector(shape.getDefiningOp<tosa::ConstShapeOp>()
                             .getValues()
                             .getValues<int64_t>());
}

/// Upstream takes a size of -1, which means the rest, to be dynamic.
static LogicalResult lowerSlice(tosa::SliceOp op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  Slice slice(rewriter, getSizes(rewriter, loc, op.getInput1()));
  for (auto [dim, start, size] : llvm::enumerate(
           getConstantShape(op.getStart()), getConstantShape(op.getSize()))) {
    slice.offsets[dim] = rewriter.getIndexAttr(start);
    AffineExpr rest = rewriter.getAffineSymbolExpr(0) - start;
    slice.sizes[dim] = size == -1 ? affine::makeComposedFoldedAffineApply(
                                        rewriter, loc, rest, {slice.sizes[dim]})
                                  : rewriter.getIndexAttr(size);
  }
  replaceWithCast(rewriter, op, slice.extract(rewriter, loc, op.getInput1()));
  return success();
}

/// Upstream's last step is a `tosa.reshape`, which has one dynamic size.
static LogicalResult lowerTile(tosa::TileOp op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes;
  SmallVector<int64_t> inner;
  SmallVector<ReassociationIndices> groups;
  for (auto [multiple, size] :
       llvm::zip(getConstantShape(op.getMultiples()),
                 getSizes(rewriter, loc, op.getInput1()))) {
    auto dim = int64_t(sizes.size());
    sizes.append({rewriter.getIndexAttr(multiple), size});
    inner.push_back(dim + 1);
    groups.push_back({dim, dim + 1});
  }
  Value copies = createBroadcast(rewriter, loc, op.getInput1(), sizes, inner);
  replaceWithCast(
      rewriter, op,
      tensor::CollapseShapeOp::create(rewriter, loc, copies, groups));
  return success();
}

/// exp(-x) overflows long before the slope of 1 / (1 + exp(-x)) underflows.
/// Each side of 0 has a form of the whole function, so there is no kink.
static LogicalResult lowerSigmoid(tosa::SigmoidOp op,
                                  PatternRewriter &rewriter) {
  Type element = op.getType().getElementType();
  if (!isa<FloatType>(element))
    return failure();
  auto sigmoid = [&](OpBuilder &b, Location loc, ValueRange x) {
    Value one = createScalar(b, loc, element, 1);
    Value isNegative =
        arith::CmpFOp::create(b, loc, arith::CmpFPredicate::OLT, x[0],
                              createScalar(b, loc, element, 0));
    Value small = math::ExpOp::create(
        b, loc,
        arith::SelectOp::create(b, loc, isNegative, x[0],
                                arith::NegFOp::create(b, loc, x[0])));
    Value top = arith::SelectOp::create(b, loc, isNegative, small, one);
    return arith::DivFOp::create(b, loc, top, createSum(b, loc, small, one));
  };
  replaceWithCast(
      rewriter, op,
      createMap(rewriter, op.getLoc(), op.getInput(), element, sigmoid));
  return success();
}

/// Between two floats of one width, upstream truncates.
static LogicalResult castThroughF32(tosa::CastOp op,
                                    PatternRewriter &rewriter) {
  TensorType from = op.getInput().getType(), to = op.getType();
  if (!from.getElementType().isFloat() ||
      !to.getElementType().isFloat(from.getElementTypeBitWidth()))
    return failure();
  Value wide = tosa::CastOp::create(rewriter, op.getLoc(), widenToF32(from),
                                    op.getInput());
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(wide); });
  return success();
}

/// `acc_type` cannot name `f64`, which only `f64` can accumulate.
template <typename Op>
static LogicalResult accumulateInF64(Op op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF64())
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.setAccType(rewriter.getF64Type()); });
  return success();
}

static bool isConstant(Value value) {
  DenseElementsAttr constant;
  return matchPattern(value, m_Constant(&constant));
}

/// `value`, in a form that upstream does not take for a constant.
static Value hide(OpBuilder &builder, Value value) {
  return tensor::CastOp::create(builder, value.getLoc(), value.getType(),
                                value);
}

/// The operands from `First` on are parameters of one element. Upstream needs
/// them all constant, or else none constant and all of the result's rank.
template <typename Op, unsigned First>
static LogicalResult broadcastParameters(Op op, PatternRewriter &rewriter) {
  if (llvm::all_of(op->getOperands().drop_front(First), isConstant))
    return failure();
  SmallVector<OpFoldResult> ones(op.getType().getRank(),
                                 rewriter.getIndexAttr(1));
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand &parameter : op->getOpOperands().drop_front(First))
      parameter.set(hide(rewriter, createReshape(rewriter, op.getLoc(),
                                                 parameter.get(), ones)));
  });
  return success();
}

/// Upstream needs both or neither of the multiplier and the shift constant,
/// and it extends the sign of any signless zero point that is not.
static LogicalResult mendRescale(tosa::RescaleOp op,
                                 PatternRewriter &rewriter) {
  auto extend = [&](OpOperand &zeroPoint, bool isUnsigned) {
    Type element = getElementTypeOrSelf(zeroPoint.get());
    if (!isUnsigned || isConstant(zeroPoint.get()) ||
        !element.isSignlessInteger() || element.getIntOrFloatBitWidth() >= 32)
      return;
    Type wide = rewriter.getI32Type();
    zeroPoint.set(createMap(rewriter, op.getLoc(), zeroPoint.get(), wide,
                            [&](OpBuilder &b, Location loc, ValueRange x) {
                              return arith::ExtUIOp::create(b, loc, wide, x[0]);
                            }));
  };
  rewriter.modifyOpInPlace(op, [&] {
    extend(op.getInputZpMutable(), op.getInputUnsigned());
    extend(op.getOutputZpMutable(), op.getOutputUnsigned());
    if (isConstant(op.getMultiplier()) == isConstant(op.getShift()))
      return;
    op.getMultiplierMutable().assign(hide(rewriter, op.getMultiplier()));
    op.getShiftMutable().assign(hide(rewriter, op.getShift()));
  });
  return success();
}

/// Upstream rounds a negative position in an image of integers towards zero,
/// and so extrapolates. Repeating the first row or column moves it up to zero.
static LogicalResult avoidNegativePositions(tosa::ResizeOp op,
                                            PatternRewriter &rewriter) {
  if (onlyMovesElements(op) || !op.getType().getElementType().isInteger())
    return failure();
  Location loc = op.getLoc();
  Value image = op.getInput();
  SmallVector<int64_t> scales = getConstantShape(op.getScale());
  SmallVector<int64_t> offsets = getConstantShape(op.getOffset());
  for (auto [axis, offset] : llvm::enumerate(offsets)) {
    for (; offset < 0; offset += scales[2 * axis]) {
      Slice edge(rewriter, getSizes(rewriter, loc, image));
      edge.sizes[axis + 1] = rewriter.getIndexAttr(1);
      Value first = edge.extract(rewriter, loc, image);
      image = tensor::ConcatOp::create(rewriter, loc, int64_t(axis + 1),
                                       ValueRange{first, image});
    }
  }
  Value moved = tosa::getTosaConstShape(rewriter, loc, offsets);
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(image);
    op.getOffsetMutable().assign(moved);
  });
  return success();
}

void tad::addTosaMends(RewritePatternSet &patterns) {
  patterns.add(lowerSlice);
  patterns.add(lowerTile);
  patterns.add(lowerSigmoid);
  patterns.add(castThroughF32);
  patterns.add(accumulateInF64<tosa::AvgPool2dOp>);
  patterns.add(accumulateInF64<tosa::Conv2DOp>);
  patterns.add(accumulateInF64<tosa::Conv3DOp>);
  patterns.add(accumulateInF64<tosa::DepthwiseConv2DOp>);
  patterns.add(broadcastParameters<tosa::MulOp, 2>);
  patterns.add(broadcastParameters<tosa::NegateOp, 1>);
  patterns.add(mendRescale);
  patterns.add(avoidNegativePositions);
}
