#include "Subset.h"
#include "Rules/Families.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

Subset::Subset(Operation *op, function_ref<Value(Value)> lookUp)
    : loc(op->getLoc()) {
  auto resolve = [&](ArrayRef<OpFoldResult> values) {
    return llvm::map_to_vector(values, [&](OpFoldResult value) -> OpFoldResult {
      return isa<Value>(value) ? lookUp(cast<Value>(value)) : value;
    });
  };
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op)) {
    offsets = resolve(slice.getMixedOffsets());
    sizes = resolve(slice.getMixedSizes());
    strides = resolve(slice.getMixedStrides());
    return;
  }
  auto read = dyn_cast<tensor::ExtractOp>(op);
  offsets = resolve(llvm::to_vector_of<OpFoldResult>(
      read ? read.getIndices() : cast<tensor::InsertOp>(op).getIndices()));
  sizes.assign(offsets.size(), Builder(loc.getContext()).getIndexAttr(1));
  strides = sizes;
}

bool Subset::operator==(const Subset &other) const {
  return isEqualConstantIntOrValueArray(offsets, other.offsets) &&
         isEqualConstantIntOrValueArray(sizes, other.sizes) &&
         isEqualConstantIntOrValueArray(strides, other.strides);
}

Value Subset::read(OpBuilder &builder, Value whole, Type type) const {
  if (auto slice = dyn_cast<RankedTensorType>(type))
    return tensor::ExtractSliceOp::create(builder, loc, slice, whole, offsets,
                                          sizes, strides);
  return tensor::ExtractOp::create(
      builder, loc, whole,
      getValueOrCreateConstantIndexOp(builder, loc, offsets));
}

Value Subset::write(OpBuilder &builder, Value whole, Value part) const {
  if (isa<RankedTensorType>(part.getType()))
    return tensor::InsertSliceOp::create(builder, loc, part, whole, offsets,
                                         sizes, strides);
  return tensor::InsertOp::create(
      builder, loc, part, whole,
      getValueOrCreateConstantIndexOp(builder, loc, offsets));
}

void Subset::requireDistinctElements(OpBuilder &builder) const {
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    if (getConstantIntValue(stride).value_or(0) != 0)
      continue;
    auto compare = [&](arith::CmpIPredicate predicate, OpFoldResult lhs,
                       int64_t rhs) {
      Value value = getValueOrCreateConstantIndexOp(builder, loc, lhs);
      return builder.createOrFold<arith::CmpIOp>(
          loc, predicate, value,
          arith::ConstantIndexOp::create(builder, loc, rhs));
    };
    Value moves = compare(arith::CmpIPredicate::ne, stride, 0);
    cf::AssertOp::create(
        builder, loc,
        builder.createOrFold<arith::OrIOp>(
            loc, moves, compare(arith::CmpIPredicate::sle, size, 1)),
        "reverse mode cannot pass through a slice whose stride is zero; use "
        "a broadcast");
  }
}

Subset Subset::inRows(OpFoldResult first, OpFoldResult count) const {
  Subset rows = *this;
  rows.offsets = prepend(first, offsets);
  rows.sizes = prepend(count, sizes);
  rows.strides = prepend(Builder(loc.getContext()).getIndexAttr(1), strides);
  return rows;
}
