// Queries on tensors and `linalg.generic` ops, for fusion and bufferization.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICS_H

#include "Dialect/Analysis/Sizes/IndexingMaps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// Whether `map` is free of `floordiv`, `ceildiv` and `mod`.
bool isLinear(AffineMap map);

/// The trip count of each loop, or `ShapedType::kDynamic`.
SmallVector<int64_t> getStaticLoopSizes(linalg::LinalgOp op);

/// Whether the body of `op` holds only scalar arithmetic, branches, run-time
/// checks and reads of other tensors, and its output maps are linear. Any other
/// op cannot be vectorized.
bool hasKernelForm(linalg::LinalgOp op);

/// Whether `op` is a matrix product or a convolution, in which each operand is
/// reused along a loop of the output.
bool isContraction(linalg::GenericOp op);

/// Whether `op` writes each element of its one result once, and has no run-time
/// check.
bool isPointwise(linalg::GenericOp op);

/// Whether the results of `op` depend on the order of its iterations, because
/// it updates an element repeatedly, and not by an associative operation.
bool isOrdered(linalg::GenericOp op);

/// Whether the elements of the tensor in `use` matter, and not only its shape.
bool readsElements(OpOperand &use);

/// Whether `tensor` is uniform or undefined, so that it needs no buffer.
bool hasNoMemory(Value tensor);

/// Estimates for cost models, which take a dynamic size to be `typicalSize`. A
/// value that is no ranked tensor takes no bytes.
double estimateElements(ArrayRef<int64_t> shape);
double estimateBytes(Value value);

/// Applies the binary `arith` op `Op` to indices, and folds it if it can.
template <typename Op>
OpFoldResult fold(ImplicitLocOpBuilder &b, OpFoldResult lhs, OpFoldResult rhs) {
  Value left = getValueOrCreateConstantIndexOp(b, b.getLoc(), lhs);
  Value right = getValueOrCreateConstantIndexOp(b, b.getLoc(), rhs);
  return getAsOpFoldResult(b.createOrFold<Op>(left, right));
}

/// Whether `op` is a slice, a reshape or a cast, and so needs no buffer of its
/// own. `op` may be null.
bool isView(Operation *op);

/// The tensor that `tensor` is a view of, through any number of views.
Value getViewed(Value tensor);

/// The scalar that `tensor` holds everywhere, or null.
Value getUniformScalar(OpBuilder &b, Value tensor);

/// `tensor` without its dimensions of size one.
Value squeeze(OpBuilder &b, Location loc, Value tensor);
RankedTensorType getSqueezedType(Type type);
/// The inverse of `squeeze`.
Value unsqueeze(OpBuilder &b, Location loc, Value tensor,
                RankedTensorType type);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_GENERICS_H
