#include "Errors.h"

namespace mlir::tad::python {

nb::object getErrorClass(const char *name) {
  return nb::module_::import_("tensorad._errors").attr(name);
}

nb::str decode(llvm::StringRef text) {
  return nb::cast<nb::str>(
      nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace"));
}

void raise(nb::handle errorClass, llvm::Error error) {
  PyErr_SetObject(errorClass.ptr(), decode(toString(std::move(error))).ptr());
  throw nb::python_error();
}

} // namespace mlir::tad::python
