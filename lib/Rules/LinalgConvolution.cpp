// The transpose of a convolution, as a convolution.
//
//   y[i] += x[s*i + d*k] * w[k]
//
// has the transpose ct x[s*i + d*k] += ct y[i] * w[k], whose writes overlap.
// With ct y spread out by s and padded by d*(K-1), and with w reversed, it is
//
//   ct x[j] += spread[j + d*k] * reversed[k]

#include "Linalg.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A loop that moves along one dimension of the image, by `step`.
struct Slide {
  unsigned loop;
  int64_t step;
};

/// A dimension of the image that is indexed by a position and an offset in the
/// window.
struct Window {
  unsigned imageDim;
  Slide position, offset;
};
} // namespace

static std::optional<Slide> matchSlide(AffineExpr index) {
  int64_t step = 1;
  if (index.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(index);
    auto factor = dyn_cast<AffineConstantExpr>(product.getRHS());
    step = factor ? factor.getValue() : 0;
    index = product.getLHS();
  }
  auto loop = dyn_cast<AffineDimExpr>(index);
  if (!loop || step < 1)
    return std::nullopt;
  return Slide{loop.getPosition(), step};
}

/// The windows of `image`, if `spread` alone has each position and `filter`
/// alone has each offset, of a static size.
static SmallVector<Window> matchWindows(AffineMap image, AffineMap spread,
                                        AffineMap filter,
                                        ArrayRef<int64_t> loopSizes) {
  SmallVector<Window> windows;
  llvm::SmallDenseSet<unsigned> seen;
  for (auto [dim, index] : llvm::enumerate(image.getResults())) {
    if (auto loop = dyn_cast<AffineDimExpr>(index);
        loop && seen.insert(loop.getPosition()).second)
      continue;
    if (index.getKind() != AffineExprKind::Add)
      return {};
    auto position = matchSlide(cast<AffineBinaryOpExpr>(index).getLHS());
    auto offset = matchSlide(cast<AffineBinaryOpExpr>(index).getRHS());
    if (!position || !offset)
      return {};
    if (filter.isFunctionOfDim(position->loop))
      std::swap(position, offset);
    auto isOnlyIn = [&](Slide slide, AffineMap with, AffineMap without) {
      return with.isFunctionOfDim(slide.loop) &&
             !without.isFunctionOfDim(slide.loop) &&
             seen.insert(slide.loop).second;
    };
    if (!isOnlyIn(*position, spread, filter) ||
        !isOnlyIn(*offset, filter, spread) || loopSizes[offset->loop] < 1)
      return {};
    windows.push_back({unsigned(dim), *position, *offset});
  }
  return windows;
}

static double countOffsets(ArrayRef<Window> windows,
                           ArrayRef<int64_t> loopSizes) {
  double count = windows.empty() ? HUGE_VAL : 1;
  for (const Window &window : windows)
    count *= double(loopSizes[window.offset.loop]);
  return count;
}

static unsigned findDim(AffineMap map, unsigned loop) {
  return map.getResultPosition(getAffineDimExpr(loop, map.getContext()))
      .value_or(0);
}

static Value createReversed(OpBuilder &builder, Location loc, Indexed filter,
                            ArrayRef<OpFoldResult> sizes,
                            ArrayRef<Window> windows,
                            ArrayRef<int64_t> loopSizes) {
  Indexed output = indexInOrder(
      createEmpty(builder, loc, sizes, getElementTypeOrSelf(filter.value)));
  SmallVector<AffineExpr> indices(output.map.getResults());
  for (const Window &window : windows) {
    AffineExpr &index = indices[findDim(filter.map, window.offset.loop)];
    index = loopSizes[window.offset.loop] - 1 - index;
  }
  return createGeneric(
      builder, loc,
      Indexed{filter.value,
              AffineMap::get(sizes.size(), 0, indices, builder.getContext())},
      output, [](OpBuilder &, Location, ValueRange e) { return e[0]; });
}

static Value createSpread(OpBuilder &builder, Location loc, Indexed source,
                          ArrayRef<OpFoldResult> sizes,
                          ArrayRef<OpFoldResult> imageSizes,
                          ArrayRef<Window> windows,
                          ArrayRef<int64_t> loopSizes) {
  SmallVector<OpFoldResult> padded(sizes);
  SmallVector<OpFoldResult> offsets(sizes.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  for (const Window &window : windows) {
    unsigned dim = findDim(source.map, window.position.loop);
    int64_t reach = window.offset.step * (loopSizes[window.offset.loop] - 1);
    offsets[dim] = builder.getIndexAttr(reach);
    strides[dim] = builder.getIndexAttr(window.position.step);
    padded[dim] = affine::makeComposedFoldedAffineApply(
        builder, loc, builder.getAffineSymbolExpr(0) + reach,
        {imageSizes[window.imageDim]});
  }
  Value zeros = createFilled(
      builder, loc, padded,
      createScalar(builder, loc, getElementTypeOrSelf(source.value), 0));
  return tensor::InsertSliceOp::create(builder, loc, source.value, zeros,
                                       offsets, sizes, strides);
}

bool tad::transposeConvolution(linalg::LinalgOp op, OpOperand &image,
                               TransposeEngine &engine) {
  if (!op.isDpsInput(&image) || !isContraction(op))
    return false;
  OpOperand *other = op.getDpsInputOperand(1 - image.getOperandNumber());
  OpResult result = op->getResult(0);
  Indexed spread = {engine.getCotangent(result),
                    op.getIndexingMapMatchingResult(result)};
  Indexed filter = {engine.getPrimal(other->get()),
                    op.getMatchingIndexingMap(other)};
  Type element = getElementTypeOrSelf(image.get());
  if (engine.isLinear(other->get()) || !spread.map.isProjectedPermutation() ||
      !filter.map.isProjectedPermutation() ||
      getElementTypeOrSelf(result) != element ||
      getElementTypeOrSelf(filter.value) != element)
    return false;

  // The smaller operand is the filter: in a filter's gradient, that is the
  // result.
  AffineMap imageMap = op.getMatchingIndexingMap(&image);
  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  SmallVector<Window> windows =
      matchWindows(imageMap, spread.map, filter.map, loopSizes);
  SmallVector<Window> swapped =
      matchWindows(imageMap, filter.map, spread.map, loopSizes);
  SmallVector<OpFoldResult> spreadSizes = engine.getSizes(result);
  SmallVector<OpFoldResult> filterSizes = engine.getSizes(other->get());
  if (countOffsets(swapped, loopSizes) < countOffsets(windows, loopSizes)) {
    std::swap(spread, filter);
    std::swap(spreadSizes, filterSizes);
    windows = swapped;
  }
  // Windows of one element do not overlap.
  if (windows.empty() || countOffsets(windows, loopSizes) == 1)
    return false;

  Location loc = op.getLoc();
  filter.value =
      createReversed(engine, loc, filter, filterSizes, windows, loopSizes);
  spread.value = createSpread(engine, loc, spread, spreadSizes,
                              engine.getSizes(image.get()), windows, loopSizes);
  for (const Window &window : windows) {
    AffineExpr position = engine.getAffineDimExpr(window.position.loop);
    AffineExpr offset = engine.getAffineDimExpr(window.offset.loop);
    spread.map = spread.map.replace(
        position, position + offset * window.offset.step, op.getNumLoops(), 0);
    imageMap = imageMap.dropResult(window.imageDim)
                   .insertResult(position, window.imageDim);
  }
  engine.setCotangent(
      image.get(),
      createGeneric(engine, loc, {spread, filter},
                    {engine.getCotangentOrZero(image.get()), imageMap},
                    [](OpBuilder &b, Location loc, ValueRange e) {
                      return createSum(
                          b, loc, e[2],
                          arith::MulFOp::create(b, loc, e[0], e[1]));
                    }));
  return true;
}
