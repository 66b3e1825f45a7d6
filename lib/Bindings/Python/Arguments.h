// Python objects as the arguments of compiled code.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_ARGUMENTS_H
#define TENSORAD_LIB_BINDINGS_PYTHON_ARGUMENTS_H

#include "Errors.h"
#include "tensorad/Execution/Executable.h"

namespace mlir::tad::python {

/// The arguments of one call, which keeps their memory alive. An array must
/// have the argument's element type, and is copied only if it is not row-major,
/// or is donated and read-only. Numbers and lists are converted.
class Arguments {
public:
  /// Raises a `TypeError` or a `ValueError` that names the argument.
  Arguments(const Signature &signature, const nb::tuple &objects);

  ArrayRef<Array> getArrays() const { return arrays; }

private:
  Array convert(nb::handle object, size_t index);
  Array convertLiteral(nb::handle object, size_t index) const;
  [[noreturn]] void refuse(nb::handle errorClass, size_t index,
                           llvm::Error reason) const;

  const Signature &signature;
  SmallVector<Array, 8> arrays;
  SmallVector<nb::object, 8> owners;
};

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_ARGUMENTS_H
