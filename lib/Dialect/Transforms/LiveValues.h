// Liveness that sees through the values which loops carry in vain.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_LIVEVALUES_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_LIVEVALUES_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// The values that an effect, a result of `root` or control flow depends on.
DenseSet<Value> findLiveValues(Operation *root);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_LIVEVALUES_H
