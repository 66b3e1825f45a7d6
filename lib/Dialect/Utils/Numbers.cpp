#include "Numbers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

Value tad::createSplat(ImplicitLocOpBuilder &b, Type type, TypedAttr value) {
  assert(value.getType() == getElementTypeOrSelf(type) &&
         "expected a scalar of the element type");
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, Attribute(value));
  return arith::ConstantOp::create(b, value);
}

Value tad::convertNumber(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type from = getElementTypeOrSelf(value), to = getElementTypeOrSelf(type);
  if (from == to)
    return value;
  if (!isa<FloatType>(to))
    return arith::ExtSIOp::create(b, type, value);
  if (!isa<FloatType>(from))
    return arith::SIToFPOp::create(b, type, value);
  if (from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, value);
  return arith::TruncFOp::create(b, type, value);
}
