// Keeps the freeing of buffers cheap at `-O0`.

#ifndef TENSORAD_LIB_LOWERING_DEALLOCATIONS_H
#define TENSORAD_LIB_LOWERING_DEALLOCATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// Spares each `bufferization.dealloc` the comparisons of pointers that are
/// known to differ. Upstream's pass for this also folds every op of the
/// program.
void simplifyDeallocations(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_DEALLOCATIONS_H
