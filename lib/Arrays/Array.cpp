#include "tensorad/Arrays/Array.h"
#include "tensorad/Arrays/Text.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Runtime/Runtime.h"

#include "mlir/IR/BuiltinTypes.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace mlir::tad {

static_assert(std::numeric_limits<Number>::digits >= 64);

namespace {
struct DTypeInfo {
  StringRef name;
  size_t byteWidth;
};

/// An element of a float type that C++ lacks.
template <const llvm::fltSemantics &(*Semantics)()>
struct NarrowFloat {
  NarrowFloat() = default;
  explicit NarrowFloat(Number value) {
    APFloat narrow(static_cast<double>(value));
    bool isInexact = false;
    narrow.convert(Semantics(), APFloat::rmNearestTiesToEven, &isInexact);
    bits = narrow.bitcastToAPInt().getZExtValue();
  }
  explicit operator Number() const {
    return APFloat(Semantics(), APInt(16, bits)).convertToFloat();
  }
  uint16_t bits = 0;
};

/// Takes `shared_ptr`'s control blocks from the pool as well.
template <typename T>
struct PoolAllocator {
  using value_type = T; // NOLINT(readability-identifier-naming)
  PoolAllocator() = default;
  template <typename U>
  PoolAllocator(const PoolAllocator<U> &) {}
  T *allocate(size_t count) {
    void *block = tensorad_pool_alloc(count * sizeof(T));
    if (!block)
      throw std::bad_alloc();
    return static_cast<T *>(block);
  }
  void deallocate(T *block, size_t) { tensorad_pool_free(block); }
  bool operator==(const PoolAllocator &) const = default;
};
} // namespace

// clang-format off
static constexpr std::array<DTypeInfo, 13> dtypes = {{
    {"i1", 1}, {"i8", 1}, {"i16", 2}, {"i32", 4}, {"i64", 8},
    {"ui8", 1}, {"ui16", 2}, {"ui32", 4}, {"ui64", 8},
    {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8}}};

/// Calls `visitor` with a value of the C++ type of an element.
template <typename Visitor>
static auto visit(DType dtype, Visitor visitor) {
  switch (dtype) {
  case DType::Bool:
  case DType::U8: return visitor(uint8_t{});
  case DType::U16: return visitor(uint16_t{});
  case DType::U32: return visitor(uint32_t{});
  case DType::U64: return visitor(uint64_t{});
  case DType::I8: return visitor(int8_t{});
  case DType::I16: return visitor(int16_t{});
  case DType::I32: return visitor(int32_t{});
  case DType::I64: return visitor(int64_t{});
  case DType::F16: return visitor(NarrowFloat<APFloat::IEEEhalf>{});
  case DType::BF16: return visitor(NarrowFloat<APFloat::BFloat>{});
  case DType::F32: return visitor(float{});
  case DType::F64: return visitor(double{});
  }
  llvm_unreachable("unknown element type");
}
// clang-format on

size_t getByteWidth(DType dtype) {
  return dtypes[llvm::to_underlying(dtype)].byteWidth;
}

StringRef getName(DType dtype) {
  return dtypes[llvm::to_underlying(dtype)].name;
}

std::optional<DType> parseDType(StringRef name) {
  if (name == "index")
    return DType::I64;
  if (name.starts_with("si"))
    name = name.drop_front();
  for (auto [i, info] : llvm::enumerate(dtypes))
    if (info.name == name)
      return static_cast<DType>(i);
  return std::nullopt;
}

const llvm::fltSemantics &getSemantics(DType floatType) {
  switch (floatType) {
  case DType::F16:
    return APFloat::IEEEhalf();
  case DType::BF16:
    return APFloat::BFloat();
  case DType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

std::optional<Number> roundTo(DType dtype, Number value) {
  return visit(dtype, [&]<typename T>(T) -> std::optional<Number> {
    if constexpr (std::is_integral_v<T>) {
      Number most = dtype == DType::Bool ? 1 : std::numeric_limits<T>::max();
      if (value >= std::numeric_limits<T>::min() && value <= most &&
          std::trunc(value) == value)
        return value;
    } else {
      auto rounded = static_cast<Number>(static_cast<T>(value));
      if (std::isinf(rounded) == std::isinf(value))
        return rounded;
    }
    return std::nullopt;
  });
}

std::optional<ArrayType> ArrayType::get(Type type) {
  ArrayType result;
  if (auto tensor = dyn_cast<RankedTensorType>(type);
      tensor && !tensor.getEncoding()) {
    llvm::append_range(result.shape, tensor.getShape());
    type = tensor.getElementType();
  }
  std::optional<DType> dtype = parseDType(llvm::formatv("{0}", type).str());
  if (!dtype)
    return std::nullopt;
  result.dtype = *dtype;
  return result;
}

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
    return wanted == given || ShapedType::isDynamic(wanted);
  });
}

std::string ArrayType::str() const {
  std::string text;
  for (int64_t size : shape)
    text += ShapedType::isDynamic(size) ? "?x" : std::to_string(size) + "x";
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
  auto release = [block](void *) { tensorad_pool_free(block); };
  return {std::move(type),
          std::shared_ptr<void>(data, release, PoolAllocator<char>())};
}

int64_t Array::getNumElements() const { return llvm::product_of(type.shape); }

size_t Array::getNumBytes() const {
  return getNumElements() * getByteWidth(type.dtype);
}

Number Array::get(int64_t position) const {
  return visit(type.dtype, [&]<typename T>(T) {
    return static_cast<Number>(static_cast<const T *>(getData())[position]);
  });
}

void Array::set(int64_t position, Number value) const {
  visit(type.dtype, [&]<typename T>(T) {
    static_cast<T *>(getData())[position] = static_cast<T>(value);
  });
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
  for (int64_t i = 0, count = getNumElements(); i < count; ++i) {
    Number value = get(i);
    std::optional<Number> rounded = roundTo(dtype, value);
    if (!rounded || !(mayRound || *rounded == value || std::isnan(value)))
      return makeError("element {0} is {1}, which {2} cannot hold", i,
                       formatElement(type.dtype, value), getName(dtype));
    result->set(i, *rounded);
  }
  return result;
}

} // namespace mlir::tad
