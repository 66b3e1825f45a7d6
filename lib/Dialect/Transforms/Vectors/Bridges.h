// A bridge is a transfer of a whole tensor to a vector of its shape, or back.
// The two are the only `vector` ops that need rules.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_VECTORS_BRIDGES_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_VECTORS_BRIDGES_H

#include "mlir/IR/Builders.h"

namespace mlir::tad {

/// Whether `type` is a vector of numbers with a fixed size.
bool hasTensorForm(Type type);
/// The tensor type with the shape and the elements of a vector.
RankedTensorType getTensorForm(Type vector);

bool isBridge(Operation *op);

Value createTensorFromVector(OpBuilder &builder, Location loc, Value vector);
Value createVectorFromTensor(OpBuilder &builder, Location loc, Value tensor);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_VECTORS_BRIDGES_H
