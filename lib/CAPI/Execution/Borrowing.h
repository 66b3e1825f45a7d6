// Gives the host its own descriptors back, for results that are arguments.

#ifndef TENSORAD_LIB_CAPI_EXECUTION_BORROWING_H
#define TENSORAD_LIB_CAPI_EXECUTION_BORROWING_H

#include "Execution/Entry/BorrowedResults.h"
#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// `callOnDescriptors`, where `results` also has places for the `borrowed`.
llvm::Error callWithBorrowing(const Executable &executable,
                              ArrayRef<unsigned> written,
                              ArrayRef<BorrowedResult> borrowed,
                              void *const *arguments, ArrayRef<void *> results);

} // namespace mlir::tad

#endif // TENSORAD_LIB_CAPI_EXECUTION_BORROWING_H
