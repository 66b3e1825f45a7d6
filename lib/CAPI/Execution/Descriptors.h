// Calls compiled code on a host's memref descriptors.

#ifndef TENSORAD_LIB_CAPI_EXECUTION_DESCRIPTORS_H
#define TENSORAD_LIB_CAPI_EXECUTION_DESCRIPTORS_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// Does what `mlirTadExecutableInvoke` does, given a pointer for each argument
/// and result. A failure of the compiled code is a `DiagnosticError`.
llvm::Error callOnDescriptors(const Executable &executable,
                              void *const *arguments, void *const *results);

} // namespace mlir::tad

#endif // TENSORAD_LIB_CAPI_EXECUTION_DESCRIPTORS_H
