// The steps round upstream's ownership pass at `-O0`. Upstream's own passes for
// them would also fold every op of the program.

#ifndef TENSORAD_LIB_LOWERING_REFERENCE_DEALLOCATIONS_H
#define TENSORAD_LIB_LOWERING_REFERENCE_DEALLOCATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// Makes each `memref.realloc` an allocation and a copy.
void expandReallocs(ModuleOp module);

/// Spares each `bufferization.dealloc` the comparisons of pointers whose
/// answers are known.
void simplifyDeallocations(ModuleOp module);

/// Lowers `bufferization.dealloc`, and the clones of plain buffers.
LogicalResult lowerDeallocations(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_REFERENCE_DEALLOCATIONS_H
