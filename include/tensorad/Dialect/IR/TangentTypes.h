// The type interface through which engines and rules make and combine tangents.
//
// Prefer the functions below to a cast to the interface. They also serve a
// host's own `FloatType`, and a context that has not loaded the `tad` dialect.

#ifndef TENSORAD_DIALECT_IR_TANGENTTYPES_H
#define TENSORAD_DIALECT_IR_TANGENTTYPES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include "tensorad/Dialect/IR/TangentTypes.h.inc"

namespace mlir::tad {

/// Whether values of `type` have tangents: floats, complex numbers and vectors
/// of floats, a host's types that implement `TangentTypeInterface`, and ranked
/// tensors of any of these but vectors.
bool isDifferentiable(Type type);

/// The zero of `type`, which must have tangents. Only a tensor has `sizes`.
Value createZeroTangent(OpBuilder &builder, Location loc, Type type,
                        ArrayRef<OpFoldResult> sizes);

/// The sum of two values of one type, which must have tangents.
Value createTangentSum(OpBuilder &builder, Location loc, Value lhs, Value rhs);

/// `value`, whose type must have tangents, times a scalar of any float type.
Value createScaledTangent(OpBuilder &builder, Location loc, Value value,
                          Value factor);

/// The complex conjugate of `value`, whose type must have tangents. For a real
/// value this builds nothing.
Value createConjugate(OpBuilder &builder, Location loc, Value value);

namespace detail {
/// Gives the builtin types the interface. Loading the dialect does this.
void attachBuiltinTangentModels(MLIRContext &context);
} // namespace detail

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_IR_TANGENTTYPES_H
