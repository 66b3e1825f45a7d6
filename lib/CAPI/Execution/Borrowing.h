// Results that are arguments. Compiled code would copy them, so they are taken
// out of the function, and the host gets its own descriptors back.

#ifndef TENSORAD_LIB_CAPI_EXECUTION_BORROWING_H
#define TENSORAD_LIB_CAPI_EXECUTION_BORROWING_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// Positions in the function's signature as the host knows it.
struct BorrowedResult {
  unsigned result, argument;
};

/// Removes each result that is a tensor argument, neither donated nor
/// `written`, and lists them in ascending order. The function's callers get a
/// copy as it was.
///
///   func @f(%x) { ...; return %y, %x }  ->  func @f(%x) { ...; return %y }
SmallVector<BorrowedResult> removeBorrowedResults(func::FuncOp function,
                                                  ArrayRef<unsigned> written);

/// `callOnDescriptors`, where `results` also has places for the `borrowed`.
llvm::Error callWithBorrowing(const Executable &executable,
                              ArrayRef<unsigned> written,
                              ArrayRef<BorrowedResult> borrowed,
                              void *const *arguments, ArrayRef<void *> results);

} // namespace mlir::tad

#endif // TENSORAD_LIB_CAPI_EXECUTION_BORROWING_H
