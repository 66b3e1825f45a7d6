#include "Contents.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tad::buffers {

Value createInitialContents(ImplicitLocOpBuilder &b, const Buffer &buffer) {
  SmallVector<OpFoldResult> sizes = buffer.sizes;
  if (sizes.empty())
    for (int64_t size : buffer.type.getShape())
      sizes.push_back(b.getIndexAttr(ShapedType::isStatic(size) ? size : 0));
  Value zero = createZeros(b, b.getLoc(), buffer.type.getElementType(), {});
  if (buffer.isScalar())
    return zero;
  return castTo(b, b.getLoc(), createFilled(b, b.getLoc(), sizes, zero),
                buffer.type);
}

static SmallVector<Value> getIndices(ImplicitLocOpBuilder &b, const View &view,
                                     ValueRange index) {
  SmallVector<OpFoldResult> position =
      getPosition(b, view, llvm::to_vector_of<OpFoldResult>(index));
  position.truncate(view.getBuffer()->type.getRank());
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), position);
}

Value extractElement(ImplicitLocOpBuilder &b, const View &view, Value contents,
                     ValueRange index) {
  if (view.getBuffer()->isScalar())
    return contents;
  return tensor::ExtractOp::create(b, contents, getIndices(b, view, index));
}

Value insertElement(ImplicitLocOpBuilder &b, const View &view, Value contents,
                    ValueRange index, Value element) {
  if (view.getBuffer()->isScalar())
    return element;
  return tensor::InsertOp::create(b, element, contents,
                                  getIndices(b, view, index));
}

/// Whether `product` is plainly `x` times `y`.
static bool isProduct(OpFoldResult product, OpFoldResult x, OpFoldResult y) {
  std::optional<int64_t> m = getConstantIntValue(x), n = getConstantIntValue(y);
  if (m && n)
    return isConstantIntValue(product, *m * *n);
  if (m == 1 || n == 1)
    return isEqualConstantIntOrValue(product, m == 1 ? y : x);
  auto value = dyn_cast<Value>(product);
  auto op = value ? value.getDefiningOp<arith::MulIOp>() : nullptr;
  return op && isEqualConstantIntOrValue(op.getLhs(), x) &&
         isEqualConstantIntOrValue(op.getRhs(), y);
}

static bool isUnit(const View::Dim &dim) {
  return isa<Attribute>(dim.size) && isOneInteger(dim.size);
}

/// For each dimension of a buffer, the dimensions of a view that run along it,
/// the outermost first. Those of size 1 are left out.
using Groups = SmallVector<SmallVector<int64_t, 2>>;

/// Fails unless each group is one evenly spaced run of elements.
static std::optional<Groups> findGroups(const View &view) {
  Groups groups(view.getBuffer()->type.getRank());
  for (auto [number, dim] : llvm::enumerate(view.dims)) {
    if (isUnit(dim))
      continue;
    auto steps = ArrayRef(dim.steps).take_front(groups.size());
    auto moves = [](OpFoldResult step) { return !isZeroInteger(step); };
    if (llvm::count_if(steps, moves) != 1)
      return std::nullopt;
    groups[llvm::find_if(steps, moves) - steps.begin()].push_back(
        int64_t(number));
  }
  for (size_t along = 0; along < groups.size(); ++along) {
    auto getStep = [&](int64_t dim) { return view.dims[dim].steps[along]; };
    auto getConstant = [&](int64_t dim) {
      return getConstantIntValue(getStep(dim));
    };
    SmallVector<int64_t, 2> &group = groups[along];
    if (llvm::all_of(group, [&](int64_t dim) { return getConstant(dim) > 0; }))
      llvm::sort(group, [&](int64_t x, int64_t y) {
        return getConstant(x) > getConstant(y);
      });
    for (size_t next = 1; next < group.size(); ++next)
      if (!isProduct(getStep(group[next - 1]), getStep(group[next]),
                     view.dims[group[next]].size))
        return std::nullopt;
  }
  return groups;
}

bool isSlice(const View &view) { return findGroups(view).has_value(); }

namespace {
/// A view as three steps from its buffer: a rank-reducing slice, an expansion
/// and a transposition.
struct Steps {
  SmallVector<OpFoldResult> offsets, sizes, strides;
  RankedTensorType sliceType, expandedType;
  SmallVector<ReassociationIndices> reassociation;
  SmallVector<OpFoldResult> expandedSizes;
  /// The dimension of the view that each of the expansion is.
  SmallVector<int64_t> order;
  /// Whether the slice is all of the buffer.
  bool isWhole = false;
};
} // namespace

/// Fills in the expansion and the transposition. A dimension of size 1 keeps
/// its place, so that it alone causes no transposition.
static void planExpansion(const View &view, const Groups &groups,
                          Steps &steps) {
  SmallVector<std::pair<int64_t, size_t>> inBufferOrder;
  size_t numGroups = 0;
  for (ArrayRef<int64_t> group : groups) {
    for (int64_t dim : group)
      inBufferOrder.emplace_back(dim, numGroups);
    numGroups += !group.empty();
  }
  steps.reassociation.resize(numGroups);
  const auto *next = inBufferOrder.begin();
  size_t group = 0;
  for (auto [place, dim] : llvm::enumerate(view.dims)) {
    auto number = int64_t(place);
    if (!isUnit(dim))
      std::tie(number, group) = *next++;
    steps.order.push_back(number);
    steps.expandedSizes.push_back(view.dims[number].size);
    if (numGroups > 0)
      steps.reassociation[group].push_back(int64_t(place));
  }
  steps.expandedType =
      steps.sliceType.clone(decomposeMixedValues(steps.expandedSizes).first);
}

static std::optional<Steps> planSteps(ImplicitLocOpBuilder &b,
                                      const View &view) {
  const Buffer &buffer = *view.getBuffer();
  std::optional<Groups> groups = findGroups(view);
  if (!groups || buffer.isScalar())
    return std::nullopt;
  Steps steps;
  SmallVector<OpFoldResult> kept;
  for (auto [along, group] : llvm::enumerate(*groups)) {
    OpFoldResult size = b.getIndexAttr(1), stride = size;
    bool isStatic = true;
    for (int64_t dim : group) {
      size = multiply(b, size, view.dims[dim].size);
      stride = view.dims[dim].steps[along];
      isStatic &= isa<Attribute>(view.dims[dim].size);
    }
    steps.offsets.push_back(view.offsets[along]);
    steps.sizes.push_back(isStatic ? size : materialize(b, size));
    steps.strides.push_back(stride);
    if (!group.empty())
      kept.push_back(steps.sizes.back());
  }
  // Such a slice would not verify, though it may be in a branch never taken.
  if (!verifyInBoundsSlice(buffer.type.getShape(),
                           decomposeMixedValues(steps.offsets).first,
                           decomposeMixedValues(steps.sizes).first,
                           decomposeMixedValues(steps.strides).first)
           .isValid)
    return std::nullopt;
  steps.sliceType = buffer.type.clone(decomposeMixedValues(kept).first);
  planExpansion(view, *groups, steps);
  steps.isWhole = llvm::all_of(steps.offsets, isZeroInteger) &&
                  llvm::all_of(steps.strides, isOneInteger) &&
                  kept.size() == groups->size() &&
                  isEqualConstantIntOrValueArray(kept, buffer.sizes);
  return steps;
}

static Value transpose(ImplicitLocOpBuilder &b, Value tensor,
                       ArrayRef<int64_t> permutation,
                       ArrayRef<OpFoldResult> sizes) {
  if (isIdentityPermutation(permutation))
    return tensor;
  Value empty = createEmpty(b, b.getLoc(), sizes, getElementTypeOrSelf(tensor));
  return linalg::TransposeOp::create(b, tensor, empty, permutation)
      ->getResult(0);
}

Value extractView(ImplicitLocOpBuilder &b, const View &view, Value contents) {
  Location loc = b.getLoc();
  SmallVector<OpFoldResult> sizes = view.getSizes();
  if (view.getBuffer()->isScalar())
    return createFilled(b, loc, sizes, contents);
  std::optional<Steps> steps = planSteps(b, view);
  if (!steps) {
    Value empty = createEmpty(b, loc, sizes, getElementTypeOrSelf(contents));
    return createGeneric(b, loc, {}, indexInOrder(empty),
                         [&](OpBuilder &inner, Location, ValueRange) {
                           ImplicitLocOpBuilder body(loc, inner);
                           return extractElement(
                               body, view, contents,
                               createPoint(body, loc, int64_t(sizes.size())));
                         });
  }
  Value tensor = steps->isWhole
                     ? castTo(b, loc, contents, steps->sliceType)
                     : tensor::ExtractSliceOp::create(
                           b, steps->sliceType, contents, steps->offsets,
                           steps->sizes, steps->strides);
  if (steps->expandedType != steps->sliceType)
    tensor = tensor::ExpandShapeOp::create(b, steps->expandedType, tensor,
                                           steps->reassociation,
                                           steps->expandedSizes);
  return transpose(b, tensor, invertPermutationVector(steps->order), sizes);
}

Value insertView(ImplicitLocOpBuilder &b, const View &view, Value contents,
                 Value tensor) {
  Location loc = b.getLoc();
  SmallVector<OpFoldResult> sizes = view.getSizes();
  auto type = cast<RankedTensorType>(tensor.getType());
  if (view.getBuffer()->isScalar() && llvm::all_of(sizes, isOneInteger))
    return tensor::ExtractOp::create(
        b, tensor,
        SmallVector<Value>(sizes.size(), materialize(b, b.getIndexAttr(0))));
  std::optional<Steps> steps = planSteps(b, view);
  RankedTensorType viewType = type.clone(decomposeMixedValues(sizes).first);
  if (!steps || failed(verifyCompatibleShape(type, viewType)))
    return createLoopNest(
        b, loc, sizes, contents,
        [&](OpBuilder &inner, Location, ValueRange point,
            ValueRange carried) -> SmallVector<Value> {
          ImplicitLocOpBuilder body(loc, inner);
          Value element = tensor::ExtractOp::create(body, tensor, point);
          return {insertElement(body, view, carried[0], point, element)};
        })[0];
  tensor = transpose(b, castTo(b, loc, tensor, viewType), steps->order,
                     steps->expandedSizes);
  if (steps->expandedType != steps->sliceType)
    tensor = tensor::CollapseShapeOp::create(b, steps->sliceType, tensor,
                                             steps->reassociation);
  if (steps->isWhole)
    return castTo(b, loc, tensor, contents.getType());
  return tensor::InsertSliceOp::create(b, tensor, contents, steps->offsets,
                                       steps->sizes, steps->strides);
}

} // namespace mlir::tad::buffers
