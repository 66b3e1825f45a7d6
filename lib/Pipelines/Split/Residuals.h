// Chooses what the forward function of a split pair hands to the backward one.

#ifndef TENSORAD_LIB_PIPELINES_SPLIT_RESIDUALS_H
#define TENSORAD_LIB_PIPELINES_SPLIT_RESIDUALS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

/// The values to store, so that cheap ops can recompute all of `needed` from
/// them, in the order of their definitions. Forward ends at `handOver`, and
/// each of `needed` is defined before it in its block.
SmallVector<Value> chooseResiduals(Operation *handOver, ArrayRef<Value> needed);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_SPLIT_RESIDUALS_H
