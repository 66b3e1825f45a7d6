// What a memref becomes: a view, which is index arithmetic, of a buffer, whose
// contents are a value.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_VIEW_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_VIEW_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad::buffers {

/// The identity of what makes a buffer: an allocation, an argument or a global.
using Origin = const void *;

/// A piece of memory that overlaps no other.
struct Buffer {
  /// A buffer of one element holds that element, and no tensor.
  bool isScalar() const {
    return type.hasStaticShape() && type.getNumElements() == 1;
  }
  /// What poison is a view of. It is flat, yet has no dimension: each address
  /// reads as zero, and a store is lost.
  bool isUndefined() const { return isFlat && type.getRank() == 0; }
  Type getContentsType() const {
    return isScalar() ? type.getElementType() : Type(type);
  }

  /// Several, for a buffer that a region yields.
  llvm::SmallSetVector<Origin, 1> origins;
  RankedTensorType type;
  /// The sizes of `type`, or none if they are not at hand.
  SmallVector<OpFoldResult> sizes;
  /// Whether `type` has one dimension, which runs over the addresses.
  bool isFlat = false;
  /// Whether its layout gives two elements one address.
  bool overlapsItself = false;

  /// Bytes that `memref.view` gives other types have a buffer for each type.
  struct Retyped {
    Buffer *buffer;
    /// The ranges of bytes that have been viewed.
    SmallVector<std::pair<int64_t, int64_t>> ranges = {};
  };
  SmallVector<Retyped, 0> retyped;
};

/// The element at index i of a view is, in dimension d of its buffer, at
///
///   offsets[d] + sum over v of i[v] * dims[v].steps[d]
struct View {
  struct Dim {
    OpFoldResult size;
    SmallVector<OpFoldResult, 4> steps;
  };

  /// All of `buffer`, which has the given sizes.
  static View getWhole(Builder &b, Buffer *buffer,
                       ArrayRef<OpFoldResult> sizes);

  Buffer *getBuffer() const {
    assert(!selector && "expected a view of one buffer");
    return buffers.front();
  }
  SmallVector<OpFoldResult> getSizes() const;
  /// Every number that describes it, in a fixed order.
  SmallVector<OpFoldResult *> getFields();

  /// Adds zero offsets and steps, up to a buffer of rank `rank`.
  void pad(Builder &b, size_t rank);
  /// Gives a view of a flat buffer these sizes and strides.
  void setStrides(Builder &b, ArrayRef<OpFoldResult> sizes,
                  ArrayRef<OpFoldResult> strides);
  /// Takes the sizes that `type` states.
  void takeStaticSizes(Builder &b, Type type);

  /// With a selector, which is an `i1` or an index, the buffer for each of its
  /// values. One of a lower rank ignores the last offsets and steps.
  SmallVector<Buffer *, 1> buffers;
  Value selector;
  SmallVector<OpFoldResult, 4> offsets;
  SmallVector<Dim, 2> dims;
  /// Where the aligned pointer points, in a flat buffer.
  OpFoldResult base;
};

// Index arithmetic that emits no op for a constant, a zero or a one.
OpFoldResult add(ImplicitLocOpBuilder &b, OpFoldResult x, OpFoldResult y);
OpFoldResult multiply(ImplicitLocOpBuilder &b, OpFoldResult x, OpFoldResult y);
OpFoldResult divide(ImplicitLocOpBuilder &b, OpFoldResult x, int64_t y);
OpFoldResult select(ImplicitLocOpBuilder &b, Value condition, OpFoldResult x,
                    OpFoldResult y);
Value materialize(ImplicitLocOpBuilder &b, OpFoldResult x);
OpFoldResult toIndex(ImplicitLocOpBuilder &b, Value integer);

/// The bytes from one number in an array to the next.
int64_t getWidth(Type element);

/// `x` or `y`. Unlike `arith.select`, this takes tensors of different sizes.
Value createChoice(ImplicitLocOpBuilder &b, Value condition, Value x, Value y);

/// Whether `selector` has the value `number`.
Value createIsCase(ImplicitLocOpBuilder &b, Value selector, unsigned number);

SmallVector<OpFoldResult> getRowMajorStrides(ImplicitLocOpBuilder &b,
                                             ArrayRef<OpFoldResult> sizes);

/// The sizes of a memref that stays memory.
SmallVector<OpFoldResult> getSizesOfMemory(ImplicitLocOpBuilder &b,
                                           Value memref);

/// Where in its buffer the element at `index` of `view` is.
SmallVector<OpFoldResult> getPosition(ImplicitLocOpBuilder &b, const View &view,
                                      ArrayRef<OpFoldResult> index);

/// Whether two views of one buffer have the same element at each index.
bool areSame(const View &a, const View &b);
/// Whether two views of one buffer provably share no element.
bool areDisjoint(const View &a, const View &b);

} // namespace mlir::tad::buffers

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_VIEW_H
