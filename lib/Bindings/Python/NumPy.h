// NumPy's arrays, through its C API: DLPack would cost a microsecond for each.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_NUMPY_H
#define TENSORAD_LIB_BINDINGS_PYTHON_NUMPY_H

#include "Errors.h"
#include "tensorad/Arrays/Array.h"

namespace mlir::tad::python {

/// Row-major, aligned elements, which `owner` keeps alive.
struct View {
  ArrayType type;
  void *data;
  nb::object owner;
  bool isWritable;
};

void importNumPy();

bool isNumPyArray(nb::handle object);
/// A number of Python's or of NumPy's. Newer NumPy gives its own `__dlpack__`.
bool isNumber(nb::handle object);

/// The elements of `array`, or of a copy if they do not lie as compiled code
/// needs them. Fails on an element type that it lacks.
llvm::Expected<View> viewNumPyArray(nb::handle array);

/// Shares the array's memory.
nb::object toNumPy(const Array &array);

/// Keeps the array's memory alive.
nb::capsule makeOwner(const Array &array);

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_NUMPY_H
