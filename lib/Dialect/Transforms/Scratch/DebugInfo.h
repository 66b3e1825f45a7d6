// Keeps LLVM's debug information valid in functions that are made from others.
// LLVM demands that a subprogram describes one function, and that each location
// in that function lies in it, or was inlined into it.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_DEBUGINFO_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_DEBUGINFO_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tad {

/// Whether `op` is a function whose location defines a subprogram.
bool hasSubprogram(Operation *op);

/// Marks the ops of `function` that lie in other subprograms as inlined.
void markInlinedOps(FunctionOpInterface function);

/// Gives `function` a copy of its subprogram, under its own name.
void copySubprogram(FunctionOpInterface function);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_DEBUGINFO_H
