#include "tensorad/Arrays/Array.h"
#include "PoolAllocator.h"
#include "tensorad/Arrays/Errors.h"
#include "tensorad/Arrays/Text.h"
#include "tensorad/Runtime/Runtime.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cassert>
#include <cmath>
#include <cstring>

namespace mlir::tad {
using llvm::ArrayRef;
using llvm::MutableArrayRef;
using llvm::StringRef;

std::optional<size_t> ArrayType::getNumBytes() const {
  // The strides of an empty array must not overflow either.
  auto bytes = static_cast<int64_t>(getByteWidth(dtype));
  for (int64_t size : shape)
    if (size < 0 || (size > 0 && llvm::MulOverflow(bytes, size, bytes)))
      return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

bool ArrayType::acceptsShape(ArrayRef<int64_t> other) const {
  return llvm::equal(shape, other, [](int64_t wanted, int64_t given) {
    return wanted == given || wanted == dynamicSize;
  });
}

std::string ArrayType::str() const {
  std::string text;
  for (int64_t size : shape)
    text += size == dynamicSize ? "?x" : std::to_string(size) + "x";
  return text + getName(dtype).str();
}

llvm::Expected<Array> Array::allocate(ArrayType type) {
  std::optional<size_t> bytes = type.getNumBytes();
  void *block = bytes ? tensorad_pool_alloc(*bytes) : nullptr;
  if (!block)
    return makeError("out of memory: cannot allocate an array of {0}",
                     type.str());
  return adopt(std::move(type), block, block);
}

llvm::Expected<Array> Array::fromBytes(ArrayType type, StringRef bytes,
                                       llvm::endianness order) {
  std::optional<size_t> size = type.getNumBytes();
  if (!size)
    return makeError("the type {0} is impossible", type.str());
  if (*size != bytes.size())
    return makeError("{0} takes {1}, but got {2}", type.str(),
                     pluralize(*size, "byte"), bytes.size());
  llvm::Expected<Array> array = allocate(std::move(type));
  if (!array)
    return array;
  MutableArrayRef<char> data(static_cast<char *>(array->getData()), *size);
  llvm::copy(bytes, data.begin());
  if (order != llvm::endianness::native)
    for (size_t i = 0, width = getByteWidth(array->getDType()); i < *size;
         i += width)
      std::reverse(data.begin() + i, data.begin() + i + width);
  // NumPy takes any nonzero byte for true, and compiled code only the last bit.
  if (array->getDType() == DType::Bool)
    for (char &byte : data)
      byte = byte != 0 ? 1 : 0;
  return array;
}

Array Array::borrow(ArrayType type, void *data) {
  return {std::move(type),
          std::shared_ptr<void>(std::shared_ptr<void>(), data)};
}

Array Array::adopt(ArrayType type, void *block, void *data) {
  return {std::move(type), sharePoolBlock(block, data)};
}

int64_t Array::getNumElements() const { return llvm::product_of(type.shape); }

size_t Array::getNumBytes() const {
  return getNumElements() * getByteWidth(type.dtype);
}

Number Array::get(int64_t position) const {
  assert(position >= 0 && position < getNumElements() && "out of bounds");
  return getElementInfo(type.dtype).storage.load(getData(), position);
}

void Array::set(int64_t position, Number value) const {
  assert(position >= 0 && position < getNumElements() && "out of bounds");
  getElementInfo(type.dtype).storage.store(getData(), position, value);
}

llvm::Expected<Array> Array::clone() const {
  llvm::Expected<Array> copy = allocate(type);
  if (copy && getNumBytes() > 0)
    std::memcpy(copy->getData(), getData(), getNumBytes());
  return copy;
}

llvm::Expected<Array> Array::convert(DType dtype, bool mayRound) const {
  if (dtype == type.dtype)
    return *this;
  llvm::Expected<Array> result = allocate({dtype, type.shape});
  if (!result)
    return result;
  const ElementInfo::Storage &from = getElementInfo(type.dtype).storage;
  const ElementInfo::Storage &to = getElementInfo(dtype).storage;
  for (int64_t i = 0, count = getNumElements(); i < count; ++i) {
    Number value = from.load(getData(), i);
    std::optional<Number> rounded = to.round(value);
    if (!rounded || !(mayRound || *rounded == value || std::isnan(value)))
      return makeError("element {0} is {1}, which {2} cannot hold", i,
                       formatElement(type.dtype, value), getName(dtype));
    to.store(result->getData(), i, *rounded);
  }
  return result;
}

} // namespace mlir::tad
