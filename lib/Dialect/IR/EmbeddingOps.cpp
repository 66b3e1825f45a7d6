// Verifiers of the ops that look up rows and hold their gradients.

#include "tensorad/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::tad;

/// Checks that `rows` has the shape of `ids`, then that of a row of `table`.
static LogicalResult verifyRows(Operation *op, RankedTensorType table,
                                int64_t axis, RankedTensorType ids,
                                RankedTensorType rows) {
  if (table.getRank() <= axis)
    return op->emitOpError("needs a table with rows, but has ") << table;
  SmallVector<int64_t> shape(ids.getShape());
  llvm::append_range(shape, table.getShape().drop_front(axis + 1));
  if (failed(verifyCompatibleShape(rows.getShape(), shape)))
    return op->emitOpError("has rows of type ")
           << rows << ", but its ids and table give " << rows.clone(shape);
  return success();
}

LogicalResult EmbeddingOp::verify() {
  RankedTensorType table = getTable().getType(), ids = getIds().getType();
  int64_t axis = getAxis();
  if (failed(verifyRows(*this, table, axis, ids, getType())))
    return failure();
  if (axis > getBatchDims() || getBatchDims() > ids.getRank())
    return emitOpError("needs axis <= batch_dims <= the rank of its ids");
  if (failed(verifyCompatibleShape(table.getShape().take_front(axis),
                                   ids.getShape().take_front(axis))))
    return emitOpError("needs a table for each example of its ids");
  if (IntegerAttr padding = getPaddingIdxAttr();
      padding && !table.isDynamicDim(axis)) {
    int64_t rows = table.getDimSize(axis);
    if (padding.getInt() < -rows || padding.getInt() >= rows)
      return emitOpError("has padding_idx ")
             << padding.getInt() << ", which is out of range for " << rows
             << " rows";
  }
  return success();
}

LogicalResult SparseRowsOp::verify() {
  if (getSizes().size() != getType().getNumDynamicDims())
    return emitOpError("needs a size for each dynamic dimension");
  return verifyRows(*this, getType(), /*axis=*/0, getIds().getType(),
                    getValues().getType());
}

static RankedTensorType withDynamicDim(RankedTensorType type, int64_t dim) {
  SmallVector<int64_t> shape(type.getShape());
  shape[dim] = ShapedType::kDynamic;
  return type.clone(shape);
}

void UnpackRowsOp::build(OpBuilder &builder, OperationState &state,
                         Value source, int64_t axis) {
  build(builder, state,
        RankedTensorType::get(ShapedType::kDynamic, builder.getI64Type()),
        withDynamicDim(cast<RankedTensorType>(source.getType()), axis), source,
        axis);
}

LogicalResult UnpackRowsOp::verify() {
  RankedTensorType source = getSource().getType();
  if (source.getRank() <= getAxis())
    return emitOpError("needs a table with rows, but has ") << source;
  if (getRows().getType().hasStaticShape())
    return emitOpError("needs a dynamic number of rows");
  RankedTensorType values = withDynamicDim(source, getAxis());
  if (getValues().getType() != values)
    return emitOpError("needs its values to have type ") << values;
  return success();
}
