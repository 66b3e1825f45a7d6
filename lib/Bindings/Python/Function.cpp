#include "Function.h"
#include "Arguments.h"
#include "Gil.h"
#include "NumPy.h"

#include <nanobind/ndarray.h>

namespace mlir::tad::python {

static std::vector<ArrayType> getTypes(ArrayRef<Signature::Slot> slots) {
  std::vector<ArrayType> types;
  for (const Signature::Slot &slot : slots)
    types.push_back(slot.type);
  return types;
}

std::vector<ArrayType> Function::getArgumentTypes() const {
  return getTypes(executable.getSignature().arguments);
}

std::vector<ArrayType> Function::getResultTypes() const {
  const Signature &signature = executable.getSignature();
  std::vector<ArrayType> types = getTypes(signature.results);
  for (auto [result, argument] : borrowed)
    types.insert(types.begin() + result, signature.arguments[argument].type);
  return types;
}

static nb::object toCapsule(const Array &array) {
  const ElementInfo &info = getElementInfo(array.getDType());
  SmallVector<size_t> shape(array.getShape());
  nb::dlpack::dtype dtype{llvm::to_underlying(info.kind),
                          static_cast<uint8_t>(8 * info.storage.byteWidth), 1};
  return nb::cast(nb::ndarray<>(array.getData(), shape.size(), shape.data(),
                                makeOwner(array), nullptr, dtype));
}

nb::list Function::call(const nb::tuple &objects, nb::handle wrap) const {
  Arguments arguments(executable.getSignature(), objects);
  SmallVector<Array, 8> results;
  llvm::Error error = [&] {
    WithoutGil unlocked;
    return executable.call(arguments.getArrays(), results);
  }();
  if (error)
    raise(getErrorClass("ExecutionError"), std::move(error));
  nb::list values;
  for (const Array &result : results)
    values.append(wrap.is_none() ? toNumPy(result) : wrap(toCapsule(result)));
  for (auto [result, argument] : borrowed)
    values.insert(result, objects[argument]);
  return values;
}

} // namespace mlir::tad::python
