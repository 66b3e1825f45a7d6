#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_EMPTYTENSORS_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_EMPTYTENSORS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Removes the work on tensors whose types have no elements. Upstream's
/// verifier refuses even an empty slice of an empty dimension, so rules may
/// build these, but none may stay, nor any op that is lowered to one.
void addEmptyTensorFolds(RewritePatternSet &patterns);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_EMPTYTENSORS_H
