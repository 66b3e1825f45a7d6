// `llvm::Error`s as Python exceptions.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_ERRORS_H
#define TENSORAD_LIB_BINDINGS_PYTHON_ERRORS_H

#include "llvm/Support/Error.h"

#include <nanobind/nanobind.h>

namespace mlir::tad::python {
namespace nb = nanobind;

/// A class of `tensorad/_errors.py`.
nb::object getErrorClass(const char *name);

/// A diagnostic may quote any bytes.
nb::str decode(llvm::StringRef text);

[[noreturn]] void raise(nb::handle errorClass, llvm::Error error);

template <typename T>
T takeOrRaise(const char *errorClass, llvm::Expected<T> value) {
  if (!value)
    raise(getErrorClass(errorClass), value.takeError());
  return std::move(*value);
}

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_ERRORS_H
