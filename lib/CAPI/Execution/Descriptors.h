// Calls compiled code on a host's memref descriptors.

#ifndef TENSORAD_LIB_CAPI_EXECUTION_DESCRIPTORS_H
#define TENSORAD_LIB_CAPI_EXECUTION_DESCRIPTORS_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// Does what `mlirTadExecutableInvoke` does, given a pointer for each argument
/// and result. The function's last results have no pointers: they are stored in
/// the `written` arguments. A failure of the compiled code is a
/// `DiagnosticError`.
llvm::Error callOnDescriptors(const Executable &executable,
                              ArrayRef<unsigned> written,
                              void *const *arguments, void *const *results);

} // namespace mlir::tad

#endif // TENSORAD_LIB_CAPI_EXECUTION_DESCRIPTORS_H
