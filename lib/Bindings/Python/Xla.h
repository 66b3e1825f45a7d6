// Lets XLA's executables call compiled code, with no Python in between.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_XLA_H
#define TENSORAD_LIB_BINDINGS_PYTHON_XLA_H

#include <nanobind/nanobind.h>

namespace mlir::tad::python {

/// Adds `XlaTarget`, and what JAX needs to register its handler.
void bindXla(nanobind::module_ &module);

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_XLA_H
