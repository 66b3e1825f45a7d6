// Results that are arguments. Compiled code would copy them, so they are taken
// out of the function, and its caller puts them back.

#ifndef TENSORAD_LIB_EXECUTION_ENTRY_BORROWEDRESULTS_H
#define TENSORAD_LIB_EXECUTION_ENTRY_BORROWEDRESULTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

/// Positions in the function's signature as the host knows it.
struct BorrowedResult {
  unsigned result, argument;
};

/// Removes each result from `first` on that is a tensor argument, neither
/// donated nor `written`, and lists them in ascending order. The function's
/// callers get a copy as it was.
///
///   func @f(%x) { ...; return %y, %x }  ->  func @f(%x) { ...; return %y }
SmallVector<BorrowedResult> removeBorrowedResults(func::FuncOp function,
                                                  ArrayRef<unsigned> written,
                                                  unsigned first = 0);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_ENTRY_BORROWEDRESULTS_H
