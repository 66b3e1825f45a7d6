// Ops that upstream lowers wrongly in some cases. Each is lowered here, or
// rewritten in a form that upstream gets right.

#include "Dialect/IR/Compatibility.h"
#include "Dialect/Workarounds/Tosa.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::workarounds;

/// A condition may have any rank, but the lowering reads it with no indices,
/// which is invalid:
///
///   tensor.extract %condition[] : tensor<1xi1>
///
/// Reproducer: Tosa/condition-rank.mlir
void workarounds::reshapeTosaConditions(Operation *root) {
  auto dropRank = [](Operation *user) {
    OpBuilder builder(user);
    Value condition = user->getOperand(0);
    if (isa<RankedTensorType>(condition.getType()))
      user->setOperand(0,
                       createReshape(builder, user->getLoc(), condition, {}));
  };
  root->walk([&](tosa::IfOp op) { dropRank(op); });
  root->walk([&](tosa::WhileOp op) {
    dropRank(op.getCondGraph().front().getTerminator());
  });
}

/// A 1x1 kernel is decomposed into a `tosa.mul` and a `tosa.add` that ignore
/// `acc_type`. Integers are widened first, and then padded with a narrow value:
///
///   error: 'tosa.pad' op expect input and output to have same element type
///
/// Reproducer: Tosa/depthwise.mlir
bool workarounds::canDecomposeDepthwise(tosa::DepthwiseConv2DOp op) {
  Type element = getElementTypeOrSelf(op.getInput());
  if (element.isInteger())
    return llvm::all_of(op.getPad(), [](int64_t pad) { return pad == 0; });
  return element.getIntOrFloatBitWidth() >=
         op.getAccType().getIntOrFloatBitWidth();
}

static SmallVector<int64_t> getConstantShape(Value shape) {
  auto constant = shape.getDefiningOp<tosa::ConstShapeOp>();
  assert(constant && "shapes that are not constant have been refused");
  return llvm::to_vector(constant.getValues().getValues<int64_t>());
}

/// A size of -1 means the rest of the dimension. Upstream always makes it a
/// dynamic size, which is invalid if the result type is static.
///
///   tosa.slice %x, start = [1], size = [-1] : tensor<3xf32>
/// ->
///   tensor.extract_slice %x[1] [2] [1]
///
/// Reproducer: Tosa/slice-rest.mlir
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

/// Upstream ends with a `tosa.reshape`, which allows only one dynamic size. A
/// `tensor.collapse_shape` allows any number:
///
///   tosa.tile %x, [3, 2] : tensor<?x?xf32>
/// ->
///   tensor.collapse_shape (broadcast %x to 3x?x2x?) [[0, 1], [2, 3]]
///
/// Reproducer: Tosa/dynamic-tile.mlir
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

/// Between two floats of one width, upstream emits an invalid `arith.truncf`.
///
///   tosa.cast f16 to bf16  ->  tosa.cast f16 to f32, tosa.cast f32 to bf16
///
/// Reproducer: Tosa/same-width-cast.mlir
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

/// The verifier does not allow `acc_type = f64`, and with any other the
/// lowering of an op on `f64` is invalid. The lowering itself accepts `f64`.
///
///   tosa.avg_pool2d {acc_type = f32}  ->  tosa.avg_pool2d {acc_type = f64}
///
/// Reproducer: Tosa/f64-accumulator.mlir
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

/// `value` behind a cast to its own type, which `m_Constant` does not match.
static Value makeOpaque(OpBuilder &builder, Value value) {
  return tensor::CastOp::create(builder, value.getLoc(), value.getType(),
                                value);
}

/// The operands from `First` on are zero points or a shift, of one element
/// each. Unless all are constant, the lowering indexes each as it does the
/// result, and crashes on a constant or on another rank. So each is reshaped:
///
///   tosa.negate %x, %zp, %zero : tensor<1x2xi8>, tensor<1xi8>, tensor<1xi8>
/// ->
///   tosa.negate %x, %a, %b : tensor<1x2xi8>, tensor<1x1xi8>, tensor<1x1xi8>
///
/// Reproducer: Tosa/run-time-parameters.mlir
template <typename Op, unsigned First>
static LogicalResult broadcastParameters(Op op, PatternRewriter &rewriter) {
  if (llvm::all_of(op->getOperands().drop_front(First), isConstant))
    return failure();
  SmallVector<OpFoldResult> ones(op.getType().getRank(),
                                 rewriter.getIndexAttr(1));
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand &parameter : op->getOpOperands().drop_front(First))
      parameter.set(makeOpaque(rewriter, createReshape(rewriter, op.getLoc(),
                                                       parameter.get(), ones)));
  });
  return success();
}

/// The lowering sign-extends a zero point that is not constant, even with
/// `input_unsigned`, so that is zero-extended first. And if only the multiplier
/// is constant, it loses its values, so both it and the shift are made opaque:
///
///   arith.constant dense<> : tensor<0xi32>
///
/// Reproducer: Tosa/rescale.mlir
static LogicalResult normalizeRescale(tosa::RescaleOp op,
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
    op.getMultiplierMutable().assign(makeOpaque(rewriter, op.getMultiplier()));
    op.getShiftMutable().assign(makeOpaque(rewriter, op.getShift()));
  });
  return success();
}

#if !TENSORAD_FIXED_IN(23)
/// In an image of integers, the lowering finds the source pixel with
/// `arith.divsi`. That rounds a negative position up to 0 and leaves a negative
/// weight, so the edge is extrapolated. Repeating the first row or column lets
/// the offset be positive:
///
///   tosa.resize [10, 50], scale = 4 / 2, offset = -1
/// ->
///   tosa.resize [10, 10, 50], scale = 4 / 2, offset = 3
///
/// Reproducer: Tosa/resize.mlir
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
#endif

void workarounds::populateTosaLoweringPatterns(RewritePatternSet &patterns) {
  patterns.add(lowerSlice);
  patterns.add(lowerTile);
  patterns.add(castThroughF32);
  patterns.add(accumulateInF64<tosa::AvgPool2dOp>);
  patterns.add(accumulateInF64<tosa::Conv2DOp>);
  patterns.add(accumulateInF64<tosa::Conv3DOp>);
  patterns.add(accumulateInF64<tosa::DepthwiseConv2DOp>);
  patterns.add(broadcastParameters<tosa::MulOp, 2>);
  patterns.add(broadcastParameters<tosa::NegateOp, 1>);
  patterns.add(normalizeRescale);
#if !TENSORAD_FIXED_IN(23)
  patterns.add(avoidNegativePositions);
#endif
}
