// Writes a product that slides windows over one factor as a named convolution.
//
// A named convolution fixes the order of each operand's dimensions, so operands
// are transposed and reshaped to fit. The gradient of a filter is a convolution
// in which the examples are the channels, and strides are dilations:
//
//   dw[k, c, f] += x[n, 2 * i + k, c] * dy[n, i, f]
// ->
//   %image = linalg.transpose %x     // [c, :, n]
//   %filter = linalg.transpose %dy   // [i, n, f]
//   %sum = linalg.conv_1d_nwc_wcf {dilations = 2} ins(%image, %filter)
//   %dw = linalg.transpose %sum      // [k, c, f]

#include "Product.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Windows.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A named convolution, with a letter for each dimension of its image, its
/// filter and its result.
///
///   n        examples, in the image and the result
///   c        channels, in the image and the filter
///   f        features, in the filter and the result
///   g        groups, in all three
///   d, h, w  the axes along which windows slide
struct Layout {
  NamedOpBuilder create;
  std::array<StringRef, 3> dims;

  bool has(char role) const {
    return dims[0].contains(role) || dims[1].contains(role);
  }
  /// The plain convolutions have neither strides nor dilations.
  bool hasSteps() const { return has('n'); }
  StringRef getAxes() const {
    return StringRef("dhw").drop_until([&](char axis) { return has(axis); });
  }
};

/// The dimensions of the image, the filter and the result that have one role.
using Dims = std::array<SmallVector<int64_t, 2>, 3>;

/// A product, in the terms of a `Layout`.
struct Convolution {
  const Factor *image, *filter;
  llvm::SmallMapVector<char, Dims, 8> roles;
  /// Of each window, outermost first.
  SmallVector<int64_t> strides, dilations;
};

/// How an operand is brought into a layout: by a transposition, then by merging
/// the dimensions of each role, then by adding one of size 1 for each role that
/// it lacks.
class Relayout {
public:
  Relayout(const Convolution &convolution, const Layout &layout,
           unsigned operand);

  bool transposes() const { return !isIdentityPermutation(permutation); }
  size_t countUnits() const { return rank - merged.size(); }
  Value apply(ImplicitLocOpBuilder &b, Value tensor) const;
  /// Takes `tensor` back to the shape of `original`.
  Value undo(ImplicitLocOpBuilder &b, Value tensor, Value original) const;

private:
  size_t rank;
  SmallVector<int64_t> permutation;
  SmallVector<ReassociationIndices> merged, withUnits;
  /// Where each of `merged` stands in the layout.
  SmallVector<int64_t> places;
};
} // namespace

/// Of two that fit equally well, the earlier is taken.
static constexpr Layout kLayouts[] = {
    {createNamed<linalg::Conv1DOp>, {"w", "w", "w"}},
    {createNamed<linalg::Conv2DOp>, {"hw", "hw", "hw"}},
    {createNamed<linalg::Conv3DOp>, {"dhw", "dhw", "dhw"}},
    {createNamed<linalg::Conv1DNwcWcfOp>, {"nwc", "wcf", "nwf"}},
    {createNamed<linalg::Conv1DNcwFcwOp>, {"ncw", "fcw", "nfw"}},
    {createNamed<linalg::Conv2DNhwcHwcfOp>, {"nhwc", "hwcf", "nhwf"}},
    {createNamed<linalg::Conv2DNhwcFhwcOp>, {"nhwc", "fhwc", "nhwf"}},
    {createNamed<linalg::Conv2DNchwFchwOp>, {"nchw", "fchw", "nfhw"}},
    {createNamed<linalg::Conv3DNdhwcDhwcfOp>, {"ndhwc", "dhwcf", "ndhwf"}},
    {createNamed<linalg::Conv3DNcdhwFcdhwOp>, {"ncdhw", "fcdhw", "nfdhw"}},
    {createNamed<linalg::DepthwiseConv1DNwcWcOp>, {"nwg", "wg", "nwg"}},
    {createNamed<linalg::DepthwiseConv1DNcwCwOp>, {"ngw", "gw", "ngw"}},
    {createNamed<linalg::DepthwiseConv1DNwcWcmOp>, {"nwg", "wgf", "nwgf"}},
    {createNamed<linalg::DepthwiseConv2DNhwcHwcOp>, {"nhwg", "hwg", "nhwg"}},
    {createNamed<linalg::DepthwiseConv2DNchwChwOp>, {"nghw", "ghw", "nghw"}},
    {createNamed<linalg::DepthwiseConv2DNhwcHwcmOp>, {"nhwg", "hwgf", "nhwgf"}},
    {createNamed<linalg::DepthwiseConv3DNdhwcDhwcOp>,
     {"ndhwg", "dhwg", "ndhwg"}},
    {createNamed<linalg::DepthwiseConv3DNcdhwCdhwOp>,
     {"ngdhw", "gdhw", "ngdhw"}},
    {createNamed<linalg::DepthwiseConv3DNdhwcDhwcmOp>,
     {"ndhwg", "dhwgf", "ndhwgf"}},
    {createNamed<linalg::Conv2DNhwgcGfhwcOp>, {"nhwgc", "gfhwc", "nhwgf"}},
    {createNamed<linalg::Conv2DNgchwGfchwOp>, {"ngchw", "gfchw", "ngfhw"}},
    {createNamed<linalg::Conv2DNgchwFgchwOp>, {"ngchw", "fgchw", "ngfhw"}},
};

static std::optional<Convolution> matchConvolution(const Product &product) {
  Convolution convolution{&product.lhs, &product.rhs, {}, {}, {}};
  if (product.lhs.map.isProjectedPermutation())
    std::swap(convolution.image, convolution.filter);
  AffineMap image = convolution.image->map, filter = convolution.filter->map,
            result = product.result.map;
  StringRef axes = "dhw";
  size_t numWindows = llvm::count_if(image.getResults(), [](AffineExpr index) {
    return !isa<AffineDimExpr>(index);
  });
  if (numWindows == 0 || numWindows > axes.size() ||
      !filter.isProjectedPermutation() || !result.isProjectedPermutation())
    return std::nullopt;
  axes = axes.take_back(numWindows);

  // Gives a loop its role. Each must get exactly one.
  SmallVector<unsigned> counts(image.getNumDims());
  auto assign = [&](char role, unsigned loop) {
    ++counts[loop];
    AffineExpr index = getAffineDimExpr(loop, image.getContext());
    if (std::optional<unsigned> dim = filter.getResultPosition(index))
      convolution.roles[role][1].push_back(*dim);
    if (std::optional<unsigned> dim = result.getResultPosition(index))
      convolution.roles[role][2].push_back(*dim);
  };
  // The role of a loop that indexes the image.
  auto classify = [&](unsigned loop) {
    if (filter.isFunctionOfDim(loop))
      return result.isFunctionOfDim(loop) ? 'g' : 'c';
    return result.isFunctionOfDim(loop) ? 'n' : ' ';
  };
  for (auto [dim, index] : llvm::enumerate(image.getResults())) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      char role = classify(loop.getPosition());
      convolution.roles[role][0].push_back(int64_t(dim));
      assign(role, loop.getPosition());
      continue;
    }
    auto slides = matchSlides(index);
    if (!slides)
      return std::nullopt;
    auto [position, offset] = *slides;
    if (classify(position.loop) == 'c')
      std::swap(position, offset);
    if (classify(position.loop) != 'n' || classify(offset.loop) != 'c')
      return std::nullopt;
    char axis = axes[convolution.strides.size()];
    convolution.roles[axis][0].push_back(int64_t(dim));
    assign(axis, position.loop);
    assign(axis, offset.loop);
    convolution.strides.push_back(position.step);
    convolution.dilations.push_back(offset.step);
  }
  for (unsigned dim : llvm::seq(result.getNumResults()))
    if (unsigned loop = result.getDimPosition(dim);
        filter.isFunctionOfDim(loop) && !image.isFunctionOfDim(loop))
      assign('f', loop);
  if (llvm::any_of(counts, [](unsigned count) { return count != 1; }))
    return std::nullopt;
  return convolution;
}

Relayout::Relayout(const Convolution &convolution, const Layout &layout,
                   unsigned operand)
    : rank(layout.dims[operand].size()), withUnits(1) {
  for (auto [place, role] : llvm::enumerate(layout.dims[operand])) {
    SmallVector<int64_t, 2> dims = convolution.roles.lookup(role)[operand];
    if (!dims.empty()) {
      if (!merged.empty())
        withUnits.emplace_back();
      auto first = int64_t(permutation.size());
      llvm::append_range(permutation, dims);
      merged.push_back(
          llvm::to_vector<2>(llvm::seq(first, int64_t(permutation.size()))));
      places.push_back(int64_t(place));
    }
    withUnits.back().push_back(int64_t(place));
  }
}

static Value transpose(ImplicitLocOpBuilder &b, Value tensor,
                       ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  SmallVector<OpFoldResult> sizes =
      applyPermutation(getSizes(b, b.getLoc(), tensor), permutation);
  if (TypedAttr constant = matchUniformConstant(tensor))
    return createFilled(b, b.getLoc(), sizes,
                        arith::ConstantOp::create(b, constant));
  Value empty = createEmpty(b, b.getLoc(), sizes, getElementTypeOrSelf(tensor));
  return linalg::TransposeOp::create(b, tensor, empty, permutation)
      ->getResult(0);
}

static Value collapse(ImplicitLocOpBuilder &b, Value tensor,
                      ArrayRef<ReassociationIndices> groups) {
  if (cast<ShapedType>(tensor.getType()).getRank() == std::ssize(groups))
    return tensor;
  return tensor::CollapseShapeOp::create(b, tensor, groups);
}

static Value expand(ImplicitLocOpBuilder &b, Value tensor,
                    ArrayRef<ReassociationIndices> groups,
                    ArrayRef<OpFoldResult> sizes) {
  if (sizes.size() == groups.size())
    return tensor;
  auto type = RankedTensorType::get(decomposeMixedValues(sizes).first,
                                    getElementTypeOrSelf(tensor));
  return tensor::ExpandShapeOp::create(b, type, tensor, groups, sizes);
}

Value Relayout::apply(ImplicitLocOpBuilder &b, Value tensor) const {
  tensor = collapse(b, transpose(b, tensor, permutation), merged);
  SmallVector<OpFoldResult> sizes(rank, b.getIndexAttr(1));
  for (auto [place, size] :
       llvm::zip_equal(places, getSizes(b, b.getLoc(), tensor)))
    sizes[place] = size;
  return expand(b, tensor, withUnits, sizes);
}

Value Relayout::undo(ImplicitLocOpBuilder &b, Value tensor,
                     Value original) const {
  tensor =
      expand(b, collapse(b, tensor, withUnits), merged,
             applyPermutation(getSizes(b, b.getLoc(), original), permutation));
  return transpose(b, tensor, invertPermutationVector(permutation));
}

static bool fits(const Convolution &convolution, const Layout &layout) {
  auto isOne = [](int64_t step) { return step == 1; };
  return llvm::all_of(convolution.roles.keys(),
                      [&](char role) { return layout.has(role); }) &&
         (layout.hasSteps() || (llvm::all_of(convolution.strides, isOne) &&
                                llvm::all_of(convolution.dilations, isOne)));
}

/// The layout that needs the fewest dimensions of size 1, and of those the one
/// that transposes the fewest elements. Null if none fits.
static const Layout *chooseLayout(const Convolution &convolution,
                                  const Product &product) {
  std::array<Value, 3> operands = {convolution.image->value,
                                   convolution.filter->value,
                                   product.result.value};
  const Layout *best = nullptr;
  std::pair<size_t, double> leastCost;
  for (const Layout &layout : kLayouts) {
    if (!fits(convolution, layout))
      continue;
    std::pair<size_t, double> cost;
    for (auto [number, operand] : llvm::enumerate(operands)) {
      Relayout relayout(convolution, layout, number);
      cost.first += relayout.countUnits();
      if (relayout.transposes() && operand &&
          isa<TensorType>(operand.getType()))
        cost.second += estimateElements(operand);
    }
    if (!best || cost < leastCost) {
      best = &layout;
      leastCost = cost;
    }
  }
  return best;
}

Value tad::createNamedConvolution(ImplicitLocOpBuilder &b,
                                  const Product &product) {
  std::optional<Convolution> convolution = matchConvolution(product);
  const Layout *layout =
      convolution ? chooseLayout(*convolution, product) : nullptr;
  if (!layout || llvm::is_contained(
                     linalg::GenericOp(product.op).getStaticLoopRanges(), 0))
    return {};

  auto getSteps = [&](StringRef name, SmallVector<int64_t> steps) {
    steps.insert(steps.begin(), layout->getAxes().size() - steps.size(), 1);
    return b.getNamedAttr(name, b.getI64TensorAttr(steps));
  };
  SmallVector<NamedAttribute> steps;
  if (layout->hasSteps())
    steps = {getSteps("dilations", convolution->dilations),
             getSteps("strides", convolution->strides)};
  Value image = Relayout(*convolution, *layout, 0)
                    .apply(b, materialize(b, product, *convolution->image));
  Value filter = Relayout(*convolution, *layout, 1)
                     .apply(b, materialize(b, product, *convolution->filter));
  Relayout result(*convolution, *layout, 2);
  Value init = product.result.value;
  Operation *named =
      layout->create(b, {image, filter}, result.apply(b, init), steps);
  return result.undo(b, named->getResult(0), init);
}
