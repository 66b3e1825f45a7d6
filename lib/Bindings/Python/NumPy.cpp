#include "NumPy.h"
#include "tensorad/Arrays/Errors.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <cstring>

namespace mlir::tad::python {

void importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

bool isNumPyArray(nb::handle object) { return PyArray_Check(object.ptr()); }

bool isNumber(nb::handle object) { return PyArray_IsAnyScalar(object.ptr()); }

static nb::str getTypeName(PyArrayObject *array) {
  return nb::str(
      nb::handle(reinterpret_cast<PyObject *>(PyArray_DESCR(array))));
}

static std::optional<DType> getDType(PyArrayObject *array) {
  PyArray_Descr *type = PyArray_DESCR(array);
  if (PyArray_ISUSERDEF(array))
    return findDType(&ElementInfo::numpyName, getTypeName(array).c_str());
  for (const ElementInfo &info : getElementTypes())
    if (info.dtype != DType::BF16 && info.npyCode.front() == type->kind &&
        std::cmp_equal(info.storage.byteWidth, PyArray_ITEMSIZE(array)))
      return info.dtype;
  return std::nullopt;
}

llvm::Expected<View> viewNumPyArray(nb::handle object) {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  std::optional<DType> dtype = getDType(array);
  if (!dtype)
    return makeError("its elements are {0}", getTypeName(array).c_str());
  nb::object owner = nb::borrow(object);
  if (!PyArray_ISCARRAY_RO(array)) {
    owner = nb::steal(PyArray_CheckFromAny(
        object.ptr(), nullptr, 0, 0, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_NOTSWAPPED,
        nullptr));
    if (!owner)
      throw nb::python_error();
    array = reinterpret_cast<PyArrayObject *>(owner.ptr());
  }
  const npy_intp *sizes = PyArray_DIMS(array);
  return View{{*dtype, {sizes, sizes + PyArray_NDIM(array)}},
              PyArray_DATA(array),
              std::move(owner),
              PyArray_ISWRITEABLE(array) != 0};
}

/// A new reference.
static PyArray_Descr *getDescriptor(DType dtype) {
  // It is guarded by the GIL, and never released.
  static std::array<nb::handle, llvm::to_underlying(DType::C128) + 1> known;
  nb::handle &type = known[llvm::to_underlying(dtype)];
  if (!type) {
    // This adds the type to NumPy.
    if (dtype == DType::BF16)
      nb::module_::import_("ml_dtypes");
    type = nb::module_::import_("numpy")
               .attr("dtype")(getElementInfo(dtype).numpyName.data())
               .release();
  }
  return reinterpret_cast<PyArray_Descr *>(type.inc_ref().ptr());
}

nb::capsule makeOwner(const Array &array) {
  using Memory = std::shared_ptr<void>;
  return {new Memory(array.getMemory()),
          [](void *memory) noexcept { delete static_cast<Memory *>(memory); }};
}

nb::object toNumPy(const Array &array) {
  llvm::ArrayRef<int64_t> shape = array.getShape();
  // Copying one number is cheaper than making an owner for it.
  void *shared = shape.empty() ? nullptr : array.getData();
  nb::object result = nb::steal(PyArray_NewFromDescr(
      &PyArray_Type, getDescriptor(array.getDType()),
      static_cast<int>(shape.size()), shape.data(), nullptr, shared,
      shared ? NPY_ARRAY_CARRAY : 0, nullptr));
  if (!result)
    throw nb::python_error();
  auto *created = reinterpret_cast<PyArrayObject *>(result.ptr());
  if (shape.empty())
    std::memcpy(PyArray_DATA(created), array.getData(), array.getNumBytes());
  else if (PyArray_SetBaseObject(created, makeOwner(array).release().ptr()) < 0)
    throw nb::python_error();
  return result;
}

} // namespace mlir::tad::python
