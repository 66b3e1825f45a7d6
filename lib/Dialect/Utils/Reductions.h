// What the kinds of reduction start from.

#ifndef TENSORAD_LIB_DIALECT_UTILS_REDUCTIONS_H
#define TENSORAD_LIB_DIALECT_UTILS_REDUCTIONS_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tad {

/// The neutral element of `kind`. For a sum of floats it is -0, which keeps the
/// sign of a zero, and for `maxnumf` and `minnumf` a NaN, which they ignore.
TypedAttr getIdentity(vector::CombiningKind kind, Type type);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_UTILS_REDUCTIONS_H
