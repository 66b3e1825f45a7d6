#include "Bridges.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::hasTensorForm(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && !vector.isScalable() &&
         vector.getElementType().isIntOrIndexOrFloat();
}

RankedTensorType tad::getTensorForm(Type vector) {
  assert(hasTensorForm(vector) && "expected a vector with a fixed size");
  return RankedTensorType::get(cast<VectorType>(vector).getShape(),
                               getElementTypeOrSelf(vector));
}

bool tad::isBridge(Operation *op) {
  auto transfer = dyn_cast_if_present<VectorTransferOpInterface>(op);
  return transfer && hasTensorForm(transfer.getVectorType()) &&
         transfer.getShapedType() == getTensorForm(transfer.getVectorType()) &&
         !transfer.getMask() && !isa<vector::MaskOp>(op->getParentOp()) &&
         transfer.getPermutationMap().isIdentity() &&
         llvm::all_of(transfer.getIndices(),
                      [](Value index) { return isZeroInteger(index); });
}

static SmallVector<Value> createOrigin(OpBuilder &builder, Location loc,
                                       int64_t rank) {
  return SmallVector<Value>(rank,
                            arith::ConstantIndexOp::create(builder, loc, 0));
}

Value tad::createTensorFromVector(OpBuilder &builder, Location loc,
                                  Value vector) {
  RankedTensorType type = getTensorForm(vector.getType());
  Value empty = tensor::EmptyOp::create(builder, loc, type, ValueRange());
  return vector::TransferWriteOp::create(
             builder, loc, vector, empty,
             createOrigin(builder, loc, type.getRank()),
             builder.getMultiDimIdentityMap(type.getRank()),
             SmallVector<bool>(type.getRank(), true))
      .getResult();
}

Value tad::createVectorFromTensor(OpBuilder &builder, Location loc,
                                  Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Value padding = createScalar(builder, loc, type.getElementType(), 0);
  return vector::TransferReadOp::create(
      builder, loc, VectorType::get(type.getShape(), type.getElementType()),
      tensor, createOrigin(builder, loc, type.getRank()), padding,
      builder.getMultiDimIdentityMap(type.getRank()),
      SmallVector<bool>(type.getRank(), true));
}
