#include "Arguments.h"
#include "Gil.h"
#include "NumPy.h"
#include "Runtime/Strided.h"
#include "tensorad/Arrays/DLPackABI.h"
#include "tensorad/Arrays/Errors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tad::python {
using namespace tensorad::runtime;

static Array takeMemory(llvm::Expected<Array> array) {
  if (!array)
    raise(PyExc_MemoryError, array.takeError());
  return std::move(*array);
}

static llvm::Expected<View> viewTensor(const DLTensor &tensor, nb::object owner,
                                       bool isWritable) {
  if (!llvm::is_contained({kDLCPU, kDLCUDAHost, kDLROCMHost},
                          tensor.device.device_type))
    return makeError("it is on another device than the CPU");
  std::span<const ElementInfo> types = getElementTypes();
  auto info = llvm::find_if(types, [&](const ElementInfo &info) {
    return llvm::to_underlying(info.kind) == tensor.dtype.code &&
           8 * info.storage.byteWidth == tensor.dtype.bits;
  });
  if (info == types.end() || tensor.dtype.lanes != 1)
    return makeError("its elements, of {0} bits, are of no known type",
                     tensor.dtype.bits * tensor.dtype.lanes);

  ArrayType type{info->dtype, {tensor.shape, tensor.shape + tensor.ndim}};
  void *data = static_cast<char *>(tensor.data) + tensor.byte_offset;
  if ((!tensor.strides || isRowMajor(type.shape, tensor.strides)) &&
      isAddrAligned(llvm::Align(getByteWidth(getPartType(type.dtype))), data))
    return View{std::move(type), data, std::move(owner), isWritable};
  Array copy = takeMemory(Array::allocate(type));
  SmallVector<int64_t> strides = computeStrides(type.shape);
  copyStrided(info->storage.byteWidth, type.shape, data,
              tensor.strides ? tensor.strides : strides.data(), copy.getData(),
              strides.data());
  return View{std::move(type), copy.getData(), makeOwner(copy), true};
}

/// The capsule is not consumed, so it frees the tensor when it goes.
static llvm::Expected<View> viewCapsule(const nb::object &capsule) {
  auto open = [&](const char *name) {
    return PyCapsule_IsValid(capsule.ptr(), name)
               ? PyCapsule_GetPointer(capsule.ptr(), name)
               : nullptr;
  };
  // The older structure cannot say whether writes are allowed.
  if (auto *managed = static_cast<DLManagedTensor *>(open("dltensor")))
    return viewTensor(managed->dl_tensor, capsule, /*isWritable=*/false);
  auto *managed =
      static_cast<DLManagedTensorVersioned *>(open("dltensor_versioned"));
  if (!managed || managed->version.major != DLPACK_MAJOR_VERSION)
    return makeError("it is not an unused capsule of DLPack 0 or 1");
  return viewTensor(managed->dl_tensor, capsule,
                    !(managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY));
}

/// PyTorch conjugates and negates lazily, by bits that DLPack does not have. It
/// exports a negated tensor with the wrong sign.
static nb::object resolveLazyViews(nb::handle object) {
  if (!nb::hasattr(object, "resolve_neg"))
    return nb::borrow(object);
  return object.attr("resolve_neg")().attr("resolve_conj")();
}

static nb::object getCapsule(nb::handle object) {
  nb::object method = resolveLazyViews(object).attr("__dlpack__");
  try {
    return method(nb::arg("max_version") = nb::make_tuple(
                      DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION));
  } catch (nb::python_error &error) {
    // The protocol's way to meet a producer from before DLPack 1.
    if (!error.matches(PyExc_TypeError))
      throw;
  }
  return method();
}

static llvm::Expected<View> viewDLPack(nb::handle object) {
  if (PyCapsule_CheckExact(object.ptr()))
    return viewCapsule(nb::borrow(object));
  try {
    return viewCapsule(getCapsule(object));
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    return makeError("{0}", nb::str(error.value()).c_str());
  }
}

/// An array that holds on to the view's owner, and may be freed on any thread.
static Array share(View view) {
  auto release = [owner = view.owner.release()](void *) {
    if (nb::is_alive())
      runWithGil([&] { owner.dec_ref(); });
  };
  return {std::move(view.type), {view.data, release}};
}

void Arguments::refuse(nb::handle errorClass, size_t index,
                       llvm::Error reason) const {
  raise(errorClass,
        makeError("argument {0} of @{1} needs {2}, but {3}", index,
                  signature.name, signature.arguments[index].type.str(),
                  toString(std::move(reason))));
}

static std::optional<Number> getNumber(nb::handle object) {
  if (PyFloat_Check(object.ptr()))
    return PyFloat_AsDouble(object.ptr());
  if (int64_t whole = 0; nb::try_cast(object, whole, /*convert=*/false))
    return whole;
  return std::nullopt;
}

Array Arguments::convertLiteral(nb::handle object, size_t index) const {
  DType dtype = signature.arguments[index].type.dtype;
  bool mayRound = isFloat(getPartType(dtype));
  // The usual scalars go without NumPy.
  if (std::optional<Number> number = getNumber(object)) {
    std::optional<Number> rounded = roundTo(dtype, *number);
    if (rounded && (mayRound || rounded == number)) {
      Array scalar = takeMemory(Array::allocate({dtype, {}}));
      scalar.set(0, *rounded);
      return scalar;
    }
  }
  nb::object elements;
  try {
    elements = nb::module_::import_("numpy").attr("asarray")(object);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    refuse(PyExc_TypeError, index,
           makeError("{0}", nb::str(error.value()).c_str()));
  }
  llvm::Expected<View> view = viewNumPyArray(elements);
  if (!view) {
    consumeError(view.takeError());
    refuse(PyExc_TypeError, index,
           makeError("got a {0} that is no array of numbers",
                     nb::inst_name(object).c_str()));
  }
  // It may be a buffer of the caller's, which must not be overwritten.
  Array copy = takeMemory(Array::borrow(view->type, view->data).clone());
  llvm::Expected<Array> converted = copy.convert(dtype, mayRound);
  if (!converted)
    refuse(PyExc_ValueError, index, converted.takeError());
  return std::move(*converted);
}

Array Arguments::convert(nb::handle object, size_t index) {
  bool isNumPy = isNumPyArray(object);
  if (!isNumPy && !PyCapsule_CheckExact(object.ptr()) &&
      (isNumber(object) || !nb::hasattr(object, "__dlpack__")))
    return convertLiteral(object, index);
  llvm::Expected<View> view =
      isNumPy ? viewNumPyArray(object) : viewDLPack(object);
  if (!view)
    refuse(PyExc_TypeError, index, view.takeError());
  // A result may take over the memory of a donated argument.
  if (signature.arguments[index].isDonated)
    return view->isWritable
               ? share(std::move(*view))
               : takeMemory(Array::borrow(view->type, view->data).clone());
  owners.push_back(std::move(view->owner));
  return Array::borrow(std::move(view->type), view->data);
}

Arguments::Arguments(const Signature &signature, const nb::tuple &objects)
    : signature(signature) {
  if (llvm::Error error = signature.checkArgumentCount(objects.size()))
    raise(PyExc_TypeError, std::move(error));
  for (auto [index, slot] : llvm::enumerate(signature.arguments)) {
    const Array &array = arrays.emplace_back(convert(objects[index], index));
    if (llvm::Error error = signature.checkArgument(index, array))
      raise(array.getDType() == slot.type.dtype ? PyExc_ValueError
                                                : PyExc_TypeError,
            std::move(error));
  }
}

} // namespace mlir::tad::python
