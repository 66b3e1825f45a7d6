// `tensorad.Function`: compiled code that Python calls.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_FUNCTION_H
#define TENSORAD_LIB_BINDINGS_PYTHON_FUNCTION_H

#include "Errors.h"
#include "Execution/Entry/BorrowedResults.h"
#include "tensorad/Execution/Executable.h"

namespace mlir::tad::python {

class Function {
public:
  Function(Executable executable, SmallVector<BorrowedResult> borrowed)
      : executable(std::move(executable)), borrowed(std::move(borrowed)) {}

  /// It lacks the borrowed results.
  const Executable &getExecutable() const { return executable; }
  /// The residuals of `mode=split` that are arguments, in ascending order.
  ArrayRef<BorrowedResult> getBorrowedResults() const { return borrowed; }

  std::vector<ArrayType> getArgumentTypes() const;
  std::vector<ArrayType> getResultTypes() const;

  /// Calls the code without the GIL. A borrowed result is the caller's own
  /// object. Each other is a NumPy array, or `wrap` of a DLPack capsule.
  nb::list call(const nb::tuple &arguments, nb::handle wrap) const;

private:
  Executable executable;
  SmallVector<BorrowedResult> borrowed;
};

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_FUNCTION_H
