#include "tensorad/Dialect/Shapes.h"
#include "SizeTracer.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tad;

OpFoldResult tad::getSize(OpBuilder &builder, Location loc, Value tensor,
                          int64_t dim) {
  return SizeTracer().materialize(builder, loc,
                                  SymbolicExpr::getSize(tensor, dim));
}

SmallVector<OpFoldResult> tad::getSizes(OpBuilder &builder, Location loc,
                                        Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  SmallVector<OpFoldResult> sizes;
  for (int64_t dim = 0; type && dim < type.getRank(); ++dim) {
    OpFoldResult size = getSize(builder, loc, value, dim);
    if (type.isDynamicDim(dim))
      size = getValueOrCreateConstantIndexOp(builder, loc, size);
    sizes.push_back(size);
  }
  return sizes;
}

SmallVector<Value> tad::getDynamicSizes(OpBuilder &builder, Location loc,
                                        Value value) {
  return decomposeMixedValues(getSizes(builder, loc, value)).second;
}

bool tad::isSizeTraceable(Value tensor, int64_t dim) {
  return SizeTracer().isTraceable(SymbolicExpr::getSize(tensor, dim));
}

bool tad::haveSameSize(Value a, int64_t dimOfA, Value b, int64_t dimOfB) {
  return SizeTracer().areEqual(SymbolicExpr::getSize(a, dimOfA),
                               SymbolicExpr::getSize(b, dimOfB));
}

bool tad::hasDynamicShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

bool tad::hasNoElements(Value tensor) {
  return llvm::is_contained(cast<ShapedType>(tensor.getType()).getShape(), 0);
}

bool tad::mayRepeatElements(OffsetSizeAndStrideOpInterface slice) {
  return llvm::any_of(
      llvm::zip_equal(slice.getMixedSizes(), slice.getMixedStrides()),
      [](auto dim) {
        auto [size, stride] = dim;
        return !isOneInteger(size) &&
               getConstantIntValue(stride).value_or(0) == 0;
      });
}
