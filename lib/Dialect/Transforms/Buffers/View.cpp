#include "View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace mlir::tad::buffers {

View View::getWhole(Builder &b, Buffer *buffer, ArrayRef<OpFoldResult> sizes) {
  View view;
  view.buffers = {buffer};
  view.base = b.getIndexAttr(0);
  view.offsets.assign(sizes.size(), view.base);
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    view.dims.push_back({size, view.offsets});
    view.dims.back().steps[dim] = b.getIndexAttr(1);
  }
  return view;
}

SmallVector<OpFoldResult> View::getSizes() const {
  return llvm::map_to_vector(dims, [](const Dim &dim) { return dim.size; });
}

SmallVector<OpFoldResult *> View::getFields() {
  SmallVector<OpFoldResult *> fields = {&base};
  llvm::append_range(fields, llvm::make_pointer_range(offsets));
  for (Dim &dim : dims) {
    fields.push_back(&dim.size);
    llvm::append_range(fields, llvm::make_pointer_range(dim.steps));
  }
  return fields;
}

void View::pad(Builder &b, size_t rank) {
  rank = std::max(rank, offsets.size());
  offsets.resize(rank, b.getIndexAttr(0));
  for (Dim &dim : dims)
    dim.steps.resize(rank, b.getIndexAttr(0));
}

void View::setStrides(Builder &b, ArrayRef<OpFoldResult> sizes,
                      ArrayRef<OpFoldResult> strides) {
  dims.clear();
  for (auto [size, stride] : llvm::zip_equal(sizes, strides))
    dims.push_back({size, {stride}});
  pad(b, 1);
}

void View::takeStaticSizes(Builder &b, Type type) {
  if (auto ranked = dyn_cast<MemRefType>(type))
    for (auto [dim, size] : llvm::zip(dims, ranked.getShape()))
      if (ShapedType::isStatic(size))
        dim.size = b.getIndexAttr(size);
}

Value materialize(ImplicitLocOpBuilder &b, OpFoldResult x) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), x);
}

OpFoldResult toIndex(ImplicitLocOpBuilder &b, Value integer) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return b.getIndexAttr(*constant);
  return arith::IndexCastOp::create(b, b.getIndexType(), integer).getResult();
}

int64_t getWidth(Type element) {
  return int64_t(llvm::PowerOf2Ceil(DataLayout().getTypeSize(element)));
}

OpFoldResult add(ImplicitLocOpBuilder &b, OpFoldResult x, OpFoldResult y) {
  std::optional<int64_t> m = getConstantIntValue(x), n = getConstantIntValue(y);
  if (m == 0 || n == 0)
    return m == 0 ? y : x;
  if (m && n)
    return b.getIndexAttr(int64_t(uint64_t(*m) + uint64_t(*n)));
  Value lhs = materialize(b, x), rhs = materialize(b, y);
  return arith::AddIOp::create(b, lhs, rhs).getResult();
}

OpFoldResult multiply(ImplicitLocOpBuilder &b, OpFoldResult x, OpFoldResult y) {
  std::optional<int64_t> m = getConstantIntValue(x), n = getConstantIntValue(y);
  if (m == 0 || n == 0)
    return b.getIndexAttr(0);
  if (m == 1 || n == 1)
    return m == 1 ? y : x;
  if (m && n)
    return b.getIndexAttr(int64_t(uint64_t(*m) * uint64_t(*n)));
  Value lhs = materialize(b, x), rhs = materialize(b, y);
  return arith::MulIOp::create(b, lhs, rhs).getResult();
}

OpFoldResult divide(ImplicitLocOpBuilder &b, OpFoldResult x, int64_t y) {
  if (std::optional<int64_t> m = getConstantIntValue(x))
    return b.getIndexAttr(*m / y);
  Value divisor = arith::ConstantIndexOp::create(b, y);
  return arith::DivUIOp::create(b, cast<Value>(x), divisor).getResult();
}

OpFoldResult select(ImplicitLocOpBuilder &b, Value condition, OpFoldResult x,
                    OpFoldResult y) {
  if (isEqualConstantIntOrValue(x, y))
    return x;
  Value ifTrue = materialize(b, x), ifFalse = materialize(b, y);
  return arith::SelectOp::create(b, condition, ifTrue, ifFalse).getResult();
}

Value createChoice(ImplicitLocOpBuilder &b, Value condition, Value x, Value y) {
  if (!isa<TensorType>(x.getType()))
    return arith::SelectOp::create(b, condition, x, y);
  auto yield = [](Value value) {
    return [=](OpBuilder &inner, Location loc) {
      scf::YieldOp::create(inner, loc, value);
    };
  };
  return scf::IfOp::create(b, condition, yield(x), yield(y)).getResult(0);
}

Value createIsCase(ImplicitLocOpBuilder &b, Value selector, unsigned number) {
  if (selector.getType().isInteger(1) && number == 1)
    return selector;
  Value wanted = arith::ConstantOp::create(
      b, b.getIntegerAttr(selector.getType(), number));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, selector, wanted);
}

SmallVector<OpFoldResult> getRowMajorStrides(ImplicitLocOpBuilder &b,
                                             ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  for (size_t dim = sizes.size(); dim-- > 1;)
    strides[dim - 1] = multiply(b, strides[dim], sizes[dim]);
  return strides;
}

SmallVector<OpFoldResult> getSizesOfMemory(ImplicitLocOpBuilder &b,
                                           Value memref) {
  // `memref::getMixedSizes` would run upstream's folds.
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] :
       llvm::enumerate(cast<MemRefType>(memref.getType()).getShape()))
    sizes.push_back(
        ShapedType::isStatic(size)
            ? OpFoldResult(b.getIndexAttr(size))
            : memref::DimOp::create(b, memref, int64_t(dim)).getResult());
  return sizes;
}

SmallVector<OpFoldResult> getPosition(ImplicitLocOpBuilder &b, const View &view,
                                      ArrayRef<OpFoldResult> index) {
  SmallVector<OpFoldResult> position = llvm::to_vector(view.offsets);
  for (auto [dim, coordinate] : llvm::zip(view.dims, index))
    for (auto [sum, step] : llvm::zip_equal(position, dim.steps))
      sum = add(b, multiply(b, coordinate, step), sum);
  return position;
}

bool areSame(const View &a, const View &b) {
  auto isSameDim = [](const View::Dim &x, const View::Dim &y) {
    return isEqualConstantIntOrValue(x.size, y.size) &&
           isEqualConstantIntOrValueArray(x.steps, y.steps);
  };
  return isEqualConstantIntOrValueArray(a.offsets, b.offsets) &&
         std::ranges::equal(a.dims, b.dims, isSameDim);
}

/// How far below and above its offset a view reaches in dimension `along` of
/// its buffer, if that is constant.
static std::optional<std::pair<int64_t, int64_t>> getReach(const View &view,
                                                           size_t along) {
  int64_t below = 0, above = 0;
  for (const View::Dim &dim : view.dims) {
    std::optional<int64_t> step = getConstantIntValue(dim.steps[along]);
    std::optional<int64_t> size = getConstantIntValue(dim.size);
    if (step == 0)
      continue;
    if (!step || !size)
      return std::nullopt;
    (*step < 0 ? below : above) += std::abs(*step) * (*size - 1);
  }
  return std::pair(below, above);
}

/// `x` as a value, which may be null, plus a constant.
static std::pair<Value, int64_t> splitOffConstant(OpFoldResult x) {
  if (std::optional<int64_t> constant = getConstantIntValue(x))
    return {Value(), *constant};
  if (auto sum = cast<Value>(x).getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> constant = getConstantIntValue(sum.getRhs()))
      return {sum.getLhs(), *constant};
  return {cast<Value>(x), 0};
}

bool areDisjoint(const View &a, const View &b) {
  return llvm::any_of(
      llvm::seq(a.getBuffer()->type.getRank()), [&](int64_t dim) {
        auto [valueOfA, startOfA] = splitOffConstant(a.offsets[dim]);
        auto [valueOfB, startOfB] = splitOffConstant(b.offsets[dim]);
        auto reachOfA = getReach(a, dim), reachOfB = getReach(b, dim);
        return valueOfA == valueOfB && reachOfA && reachOfB &&
               (startOfA + reachOfA->second < startOfB - reachOfB->first ||
                startOfB + reachOfB->second < startOfA - reachOfA->first);
      });
}

} // namespace mlir::tad::buffers
