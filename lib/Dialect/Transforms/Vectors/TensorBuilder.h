// Builds what an op of the `vector` dialect does, on tensors.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_VECTORS_TENSORBUILDER_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_VECTORS_TENSORBUILDER_H

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"

namespace mlir::tad {

class TensorBuilder : public ImplicitLocOpBuilder {
public:
  /// Stands at `op`. If that is a `vector.mask`, this builds the op under it.
  explicit TensorBuilder(Operation *op);

  /// A tensor with the lanes of a vector. Any other value stays as it is.
  Value getTensor(Value value);

  /// A tensor of the lanes that both the enclosing `vector.mask` and `ownMask`
  /// turn on, or null if there is neither.
  Value getMask(Value ownMask = {});

  /// The static sizes of a vector or a tensor.
  SmallVector<OpFoldResult> getShape(Value value) {
    return getAsIndexOpFoldResult(getContext(),
                                  cast<ShapedType>(value.getType()).getShape());
  }

private:
  Value enclosingMask;
};

/// Gives the tensors of vectors in `block` dimensions for their lanes, and says
/// whether it did. It does not if one comes from outside or goes to a call.
bool unpackVectorElements(Block &block);

// Each gives the results of `op`, with tensors for vectors. It gives none, and
// builds nothing, for an op of another family.

/// Transfers, gathers and scatters on tensors.
SmallVector<Value> convertAccess(TensorBuilder &b, Operation *op);
/// Ops that make lanes or move them.
SmallVector<Value> convertLanes(TensorBuilder &b, Operation *op);
/// Reductions and products.
SmallVector<Value> convertReduction(TensorBuilder &b, Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_VECTORS_TENSORBUILDER_H
