// Dynamic sizes, traced back to where they come from.

#ifndef TENSORAD_DIALECT_SHAPES_H
#define TENSORAD_DIALECT_SHAPES_H

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::tad {

/// The size of `tensor` along `dim`, from the earliest value known to have it.
/// Unlike `tensor.dim`, this looks through elementwise ops, and through loops
/// and branches that keep a shape, so it does not keep `tensor` alive. An op
/// that it does not know is asked through `ReifyRankedShapedTypeOpInterface`.
OpFoldResult getSize(OpBuilder &builder, Location loc, Value tensor,
                     int64_t dim);

/// The sizes of `value`, with an attribute exactly where its type is static.
/// A scalar has none.
SmallVector<OpFoldResult> getSizes(OpBuilder &builder, Location loc,
                                   Value value);

/// The sizes that the type of `value` leaves dynamic.
SmallVector<Value> getDynamicSizes(OpBuilder &builder, Location loc,
                                   Value value);

/// Whether `getSize` finds something better than `tensor.dim` of `tensor`.
bool isSizeTraceable(Value tensor, int64_t dim);

/// Whether two sizes are provably equal, if the ops that made them are valid.
bool haveSameSize(Value a, int64_t dimOfA, Value b, int64_t dimOfB);

/// Whether `type` is a tensor with a dynamic size.
bool hasDynamicShape(Type type);

/// Whether the type of `tensor` has a size of zero.
bool hasNoElements(Value tensor);

/// Whether a stride of `slice` may be 0, so that several of its elements are
/// one of the whole.
bool mayRepeatElements(OffsetSizeAndStrideOpInterface slice);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_SHAPES_H
