// A loop nest over linear memory accesses: a `linalg.generic` that has been
// given buffers, and has forgotten the shapes of its operands.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_LOOPNEST_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_LOOPNEST_H

#include "Emitter.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tad::cpu {

/// The element at `pointer + offset + dot(position, strides)`.
struct Access {
  Type type;
  Value pointer = nullptr;
  Index offset = 0;
  Indices strides = {};
  /// The value that every element has on entry, in place of what memory holds.
  /// An input that has one needs no pointer.
  Value splat = nullptr;

  bool dependsOn(unsigned loop) const { return strides[loop] != 0; }
  Address at(ArrayRef<Index> position, const Index &stride = 1) const {
    return {type, pointer, offset + dot(position, strides), stride};
  }
};

struct Loop {
  Index size;
  /// Shares a coordinate of an output with another loop, as in `2 * i + k`, so
  /// that its iterations write what other iterations write.
  bool overlaps = false;
};

struct LoopNest {
  /// Computes the outputs' elements from the inputs' and their own.
  Block *body = nullptr;
  SmallVector<Loop> loops;
  SmallVector<Access, 0> inputs, outputs;
  /// What `linalg.index` yields for each dimension: the offset of an access.
  SmallVector<Access, 0> linalgIndices;
  /// The scalars that the body captures, and their values.
  llvm::MapVector<Value, Value> capturedScalars;
  /// The tensors that the body extracts from, with a stride a dimension.
  llvm::MapVector<Value, Access> capturedTensors;

  /// Everything that has a stride for each loop.
  auto getAccesses() {
    return llvm::concat<Access>(inputs, outputs, linalgIndices);
  }
  auto getAccesses() const {
    return llvm::concat<const Access>(inputs, outputs, linalgIndices);
  }
  BlockArgument getOutputArgument(unsigned output) const {
    return body->getArgument(inputs.size() + output);
  }
  Indices getSizes() const;
  /// The sizes of the loops that `access` depends on, and one for the others.
  Indices getSizes(const Access &access) const;

  /// Whether no two iterations of `loop` write the same element.
  bool isParallel(unsigned loop) const;
  /// Whether the result depends on the order of iterations, beyond rounding.
  bool isOrdered() const;

  /// Orders the loops by memory, drops those of one iteration, and merges
  /// those that together walk memory evenly.
  void simplify();
  /// Puts the loops in `order`, and drops those that it leaves out.
  void reorder(ArrayRef<unsigned> order);
  /// Keeps `count` iterations of `loop`, starting with `first`.
  void restrict(unsigned loop, const Index &first, const Index &count);
  /// Replaces every SSA value that the nest refers to outside its body.
  void replaceValues(function_ref<Value(Value)> replacement);
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_LOOPNEST_H
