// Chooses what the forward function of a split pair hands to the backward one.

#ifndef TENSORAD_LIB_PIPELINES_SPLIT_RESIDUALS_H
#define TENSORAD_LIB_PIPELINES_SPLIT_RESIDUALS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

/// The values to store, so that cheap ops can recompute all of `needed` from
/// them. Each of `needed` is an argument of a function, or is defined in its
/// entry block. They come in the order of their definitions.
SmallVector<Value> chooseResiduals(ArrayRef<Value> needed);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_SPLIT_RESIDUALS_H
