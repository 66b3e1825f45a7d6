// Chooses between storing values and recomputing them, by a minimum cut.

#ifndef TENSORAD_LIB_LEVELS_RESIDUALCUT_H
#define TENSORAD_LIB_LEVELS_RESIDUALCUT_H

#include "tensorad/Levels/SplitEngine.h"

namespace mlir::tad {

/// The cheapest way to have the values `needed` again. A value that cannot be
/// recomputed has no cost of recomputing. `getInputs` gives those values of an
/// op that are not at hand anyway.
Residuals
cutResiduals(ArrayRef<Value> needed,
             function_ref<int64_t(Value)> getCostOfStoring,
             function_ref<std::optional<int64_t>(Value)> getCostOfRecomputing,
             function_ref<SmallVector<Value>(Operation *)> getInputs);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LEVELS_RESIDUALCUT_H
