// What runs before and after `--ownership-based-buffer-deallocation` at `-O0`.
// Upstream's own passes for these jobs would also fold every op of the program.
//
// Reproducer: Canonicalization/passes-fold.mlir

#ifndef TENSORAD_LIB_LOWERING_REFERENCE_DEALLOCATIONS_H
#define TENSORAD_LIB_LOWERING_REFERENCE_DEALLOCATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// Makes each `memref.realloc` an allocation and a copy.
void expandReallocs(ModuleOp module);

/// Splits and shrinks each `bufferization.dealloc`, so that it compares no
/// pointers at run time that are known to differ.
void simplifyDeallocations(ModuleOp module);

/// Lowers `bufferization.dealloc`, and the clones of identity-layout buffers.
LogicalResult lowerDeallocations(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_REFERENCE_DEALLOCATIONS_H
