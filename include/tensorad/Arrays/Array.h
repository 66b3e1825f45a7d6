// The dense arrays that compiled functions take and return.

#ifndef TENSORAD_ARRAYS_ARRAY_H
#define TENSORAD_ARRAYS_ARRAY_H

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>

namespace mlir::tad {

/// An element type. MLIR's signless integers are signed, and `index` is `I64`.
enum class DType : uint8_t {
  // clang-format off
  Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64
  // clang-format on
};

/// The size of an element in bytes. A `Bool` takes one.
size_t getByteWidth(DType dtype);
/// The name in MLIR, such as `f32`.
StringRef getName(DType dtype);
/// The inverse of `getName`, which also knows `index` and `si32`.
std::optional<DType> parseDType(StringRef name);
inline bool isFloat(DType dtype) { return dtype >= DType::F16; }
const llvm::fltSemantics &getSemantics(DType floatType);

/// Wide enough to hold an element of any type exactly.
using Number = long double;

/// The element of type `dtype` that is nearest to `value`. Nothing if `value`
/// is out of range, or is no integer and the type needs one.
std::optional<Number> roundTo(DType dtype, Number value);

/// A type of array. Sizes may be `ShapedType::kDynamic`.
struct ArrayType {
  DType dtype = DType::F64;
  SmallVector<int64_t, 4> shape;

  /// The type of the arrays that stand for a ranked tensor or a scalar.
  static std::optional<ArrayType> get(Type type);
  /// Nothing if a size is negative or dynamic, or the product overflows.
  std::optional<size_t> getNumBytes() const;
  bool acceptsShape(ArrayRef<int64_t> other) const;
  /// The type as in `2x?xf32`.
  std::string str() const;
};

/// A row-major array. Copies share their memory. A scalar has rank 0.
class Array {
public:
  Array() = default;
  /// An array over `memory`, which may share the ownership of a larger block.
  Array(ArrayType type, std::shared_ptr<void> memory)
      : type(std::move(type)), memory(std::move(memory)) {}

  /// An uninitialized array from the runtime's pool.
  static llvm::Expected<Array> allocate(ArrayType type);
  /// A copy of row-major elements. `bytes` must hold them all, and no more.
  static llvm::Expected<Array>
  fromBytes(ArrayType type, StringRef bytes,
            llvm::endianness order = llvm::endianness::little);
  /// An array over the caller's memory, which must outlive it.
  static Array borrow(ArrayType type, void *data);
  /// An array at `data` inside a `block` of the runtime's pool, which it frees.
  static Array adopt(ArrayType type, void *block, void *data);

  const ArrayType &getType() const { return type; }
  DType getDType() const { return type.dtype; }
  ArrayRef<int64_t> getShape() const { return type.shape; }
  int64_t getNumElements() const;
  size_t getNumBytes() const;
  void *getData() const { return memory.get(); }
  const std::shared_ptr<void> &getMemory() const { return memory; }
  StringRef getBytes() const {
    return {static_cast<const char *>(getData()), getNumBytes()};
  }

  /// The element at a row-major position.
  Number get(int64_t position) const;
  /// Floats are rounded. Any other type must be able to hold `value`.
  void set(int64_t position, Number value) const;

  /// A copy with memory of its own.
  llvm::Expected<Array> clone() const;
  /// This array with another element type. A value that would change is an
  /// error, unless `mayRound` allows it to become a float that is near it.
  llvm::Expected<Array> convert(DType dtype, bool mayRound = false) const;

private:
  ArrayType type;
  std::shared_ptr<void> memory;
};

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_ARRAY_H
