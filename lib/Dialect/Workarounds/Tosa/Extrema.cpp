// Upstream starts a maximum of many elements from the lowest finite float:
//
//   tosa.reduce_max %x : tensor<2xf16>
// ->
//   linalg.reduce {arith.maximumf} ins(%x) outs(linalg.fill -65504)
//
// That value beats -inf, and takes a share of the gradient when it ties with an
// element. The lowerings here start from the identity of the reduction.
//
// Reproducer: Tosa/extrema.mlir

#include "Dialect/Workarounds/Tosa.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::workarounds;
using arith::AtomicRMWKind;

template <typename Op>
static AtomicRMWKind getKind(Op op) {
  bool isMin = std::is_same_v<Op, tosa::ReduceMinOp>;
  if (hasUnsignedOrder(op.getInput()))
    return isMin ? AtomicRMWKind::minu : AtomicRMWKind::maxu;
  if (getElementTypeOrSelf(op.getInput()).isInteger())
    return isMin ? AtomicRMWKind::mins : AtomicRMWKind::maxs;
  if (op.getNanMode() == tosa::NanPropagationMode::IGNORE)
    return isMin ? AtomicRMWKind::minnumf : AtomicRMWKind::maxnumf;
  return isMin ? AtomicRMWKind::minimumf : AtomicRMWKind::maximumf;
}

/// The identity of the reduction, which is a NaN if NaNs are ignored.
template <typename Op>
static Value createIdentity(OpBuilder &builder, Op op) {
  Type element = getSignless(getElementTypeOrSelf(op.getInput()));
  auto real = dyn_cast<FloatType>(element);
  bool onlyFinite = real && !APFloat::semanticsHasInf(real.getFloatSemantics());
  return arith::getIdentityValue(getKind(op), element, builder, op.getLoc(),
                                 onlyFinite);
}

/// Replaces `op` by `bits`, a signless tensor, cast to the type of the result.
static void replaceWithBits(RewriterBase &rewriter, Operation *op, Value bits) {
  replaceWithCast(rewriter, op,
                  castSignedness(rewriter, op->getLoc(), bits,
                                 getElementTypeOrSelf(op->getResult(0))));
}

/// Combines the first of `inputs` into `output`.
static Value createExtremum(OpBuilder &builder, Location loc,
                            AtomicRMWKind kind, ArrayRef<Indexed> inputs,
                            Indexed output) {
  return createGeneric(
      builder, loc, inputs, output, [&](OpBuilder &b, Location, ValueRange x) {
        return arith::getReductionOp(kind, b, loc, x.front(), x.back());
      });
}

/// A tensor of `scalar` with the sizes of `input` other than `axis`.
static Indexed createAccumulator(OpBuilder &builder, Location loc, Value input,
                                 int64_t axis, Value scalar) {
  SmallVector<OpFoldResult> sizes = getSizes(builder, loc, input);
  sizes.erase(sizes.begin() + axis);
  return {createFilled(builder, loc, sizes, scalar),
          indexInOrder(input).map.dropResult(axis)};
}

template <typename Op>
static LogicalResult lowerReduction(Op op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  int64_t axis = op.getAxis(), rank = op.getInput().getType().getRank();
  Value input = makeSignless(rewriter, loc, op.getInput());
  Value best = createExtremum(rewriter, loc, getKind(op), indexInOrder(input),
                              createAccumulator(rewriter, loc, input, axis,
                                                createIdentity(rewriter, op)));

  // The axis comes back with size 1, in a group with one of its neighbours.
  SmallVector<int64_t> shape(op.getInput().getType().getShape());
  shape[axis] = 1;
  SmallVector<ReassociationIndices> groups(rank - 1);
  for (int64_t dim = 0; rank > 1 && dim < rank; ++dim)
    groups[std::min(dim > axis ? dim - 1 : dim, rank - 2)].push_back(dim);
  replaceWithBits(rewriter, op,
                  tensor::ExpandShapeOp::create(
                      rewriter, loc,
                      RankedTensorType::get(shape, getElementTypeOrSelf(best)),
                      best, groups));
  return success();
}

/// Whether `next` takes the place of `best`. The first of equals stays.
static Value beats(OpBuilder &b, Location loc, AtomicRMWKind kind, Value next,
                   Value best) {
  if (kind == AtomicRMWKind::maxs)
    return arith::CmpIOp::create(b, loc, arith::CmpIPredicate::sgt, next, best);
  if (kind == AtomicRMWKind::maxu)
    return arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ugt, next, best);
  Value isGreaterOrNan =
      arith::CmpFOp::create(b, loc, arith::CmpFPredicate::UGT, next, best);
  // An ignored NaN never wins, and a propagated one never loses.
  Value number = kind == AtomicRMWKind::maxnumf ? next : best;
  Value isNumber =
      arith::CmpFOp::create(b, loc, arith::CmpFPredicate::ORD, number, number);
  return arith::AndIOp::create(b, loc, isGreaterOrNan, isNumber);
}

static LogicalResult lowerArgMax(tosa::ArgMaxOp op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  int64_t axis = op.getAxis();
  Type position = getSignless(op.getType().getElementType());
  if (!position.isInteger())
    return failure();
  Value input = makeSignless(rewriter, loc, op.getInput());
  Indexed where = createAccumulator(rewriter, loc, input, axis,
                                    createScalar(rewriter, loc, position, 0));
  Indexed best = createAccumulator(rewriter, loc, input, axis,
                                   createIdentity(rewriter, op));
  SmallVector<Value> outputs = {where.value, best.value};
  SmallVector<AffineMap> maps = {indexInOrder(input).map, where.map, best.map};
  auto search = linalg::GenericOp::create(
      rewriter, loc, ValueRange(outputs).getTypes(), input, outputs, maps,
      getIteratorsFor(where.map), [&](OpBuilder &b, Location, ValueRange x) {
        Value wins = beats(b, loc, getKind(op), x[0], x[2]);
        Value here = arith::IndexCastOp::create(
            b, loc, position, linalg::IndexOp::create(b, loc, axis));
        Value index = arith::SelectOp::create(b, loc, wins, here, x[1]);
        Value value = arith::SelectOp::create(b, loc, wins, x[0], x[2]);
        linalg::YieldOp::create(b, loc, ValueRange{index, value});
      });
  replaceWithBits(rewriter, op, search.getResult(0));
  return success();
}

static LogicalResult lowerMaxPool(tosa::MaxPool2dOp op,
                                  PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  Value identity = createIdentity(rewriter, op);
  Value input = makeSignless(rewriter, loc, op.getInput());
  ArrayRef<int64_t> pad = op.getPad();
  if (llvm::any_of(pad, [](int64_t size) { return size != 0; })) {
    MLIRContext *context = op.getContext();
    input = tensor::PadOp::create(
        rewriter, loc, Type(), input,
        getAsIndexOpFoldResult(context, {0, pad[0], pad[2], 0}),
        getAsIndexOpFoldResult(context, {0, pad[1], pad[3], 0}), identity);
  }

  // The loops are the four dimensions of the result, then two of the window.
  AffineMap loops = rewriter.getMultiDimIdentityMap(6);
  SmallVector<AffineExpr> read(loops.getResults().take_front(4));
  SmallVector<OpFoldResult> sizes = getSizes(rewriter, loc, input);
  for (auto [dim, kernel, stride] :
       llvm::zip(llvm::seq(1, 3), op.getKernel(), op.getStride())) {
    read[dim] = read[dim] * stride + loops.getResult(dim + 3);
    AffineExpr padded = rewriter.getAffineSymbolExpr(0);
    sizes[dim] = affine::makeComposedFoldedAffineApply(
        rewriter, loc, (padded - kernel).floorDiv(stride) + 1, {sizes[dim]});
  }
  Value window = tensor::EmptyOp::create(rewriter, loc, op.getKernel(),
                                         identity.getType());
  Value best = createExtremum(
      rewriter, loc, getKind(op),
      {{input, AffineMap::get(6, 0, read, op.getContext())},
       indexBy(window, 6, {4, 5})},
      indexBy(createFilled(rewriter, loc, sizes, identity), 6, {0, 1, 2, 3}));
  replaceWithBits(rewriter, op, best);
  return success();
}

void workarounds::populateTosaExtremaPatterns(RewritePatternSet &patterns) {
  patterns.add(lowerReduction<tosa::ReduceMaxOp>);
  patterns.add(lowerReduction<tosa::ReduceMinOp>);
  patterns.add(lowerArgMax);
  patterns.add(lowerMaxPool);
}
