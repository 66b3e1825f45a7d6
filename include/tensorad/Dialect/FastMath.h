// Removes fast-math flags from ops that are about to be differentiated.

#ifndef TENSORAD_DIALECT_FASTMATH_H
#define TENSORAD_DIALECT_FASTMATH_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// Clears the flags of the ops in `root`. Under them a value that is computed
/// twice may differ in its last bits, and the derivative of a maximum compares
/// the two. Flags such as `ninf` also need not hold for tangents, which may be
/// infinite where no value of the program is.
void dropFastMath(Operation *root);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_FASTMATH_H
