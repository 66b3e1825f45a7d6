// Where the elements of a tensor are, as known at compile time.

#ifndef TENSORAD_LIB_LOWERING_CPU_BUFFERS_VIEW_H
#define TENSORAD_LIB_LOWERING_CPU_BUFFERS_VIEW_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace mlir::tad::cpu {

/// A block of memory.
struct Buffer {
  /// In order of what the function may do with the memory.
  enum class Ownership : uint8_t {
    /// A constant or an ordinary argument, which may only be read.
    Borrowed,
    /// A `tad.donated` argument, which may also be written.
    Donated,
    /// An allocation, which must be freed or passed on to a new owner.
    Owned
  };

  Value pointer;
  Ownership ownership;
  /// The live tensors that are views of it.
  llvm::SmallSetVector<Value, 2> aliases = {};
};

/// The part of a tensor that a slice takes: an offset, a size and a step in
/// each dimension.
struct SliceBounds {
  Indices offsets, sizes, steps;
};

/// The element at `position` is at `offset + dot(position, strides)` in
/// `buffer`. A view without a buffer has the value `splat` everywhere, or, if
/// that too is null, undefined elements, as a `tensor.empty` has.
struct View {
  static View dense(Type type, Buffer *buffer, ArrayRef<Index> sizes) {
    return {type,
            buffer,
            nullptr,
            0,
            Indices(sizes),
            getRowMajorStrides(sizes),
            buffer != nullptr};
  }
  static View uniform(Type type, Value splat, ArrayRef<Index> sizes) {
    return {type, nullptr, splat, 0, Indices(sizes), Indices(sizes.size())};
  }

  bool isUndefined() const { return !buffer && !splat; }
  /// Whether it may be written, and has a place of its own for each element.
  bool isWritable() const;
  bool isContiguous() const;
  Index getNumElements() const { return product(sizes); }

  /// An access with a stride for each dimension.
  Access getAccess() const {
    return {type, buffer ? buffer->pointer : nullptr, offset, strides, splat};
  }

  View slice(const SliceBounds &bounds) const;
  View dropDims(const llvm::SmallBitVector &dropped) const;
  View expand(ArrayRef<ReassociationIndices> groups,
              ArrayRef<Index> newSizes) const;
  /// Nothing if the dimensions of a group are not evenly spaced in memory.
  std::optional<View> collapse(ArrayRef<ReassociationIndices> groups) const;
  /// The same elements in row-major order. The strides are right only if this
  /// view is contiguous, or has no buffer.
  View reshape(ArrayRef<Index> newSizes) const;

  friend bool operator==(const View &, const View &) = default;

  /// The type of an element.
  Type type;
  Buffer *buffer = nullptr;
  Value splat;
  Index offset;
  Indices sizes, strides;
  /// Whether it is all of its buffer, in row-major order.
  bool coversBuffer = false;
  /// Whether a stride may be 0 at run time, though it is not known to be.
  bool mayHaveZeroStride = false;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_BUFFERS_VIEW_H
