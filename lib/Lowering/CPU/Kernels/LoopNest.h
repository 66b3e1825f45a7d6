// The input of kernel generation: a `linalg.generic` after bufferization, with
// each indexing map composed with its operand's layout. Only a pointer and one
// stride for each loop are left of an operand, so slices, transposes,
// broadcasts and windows all look alike. A 4x8 by 8x16 matrix product is
//
//   loops:   4, 16, 8
//   inputs:  %a with strides [8, 0, 1], %b with strides [0, 1, 16]
//   outputs: %c with strides [16, 1, 0]

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_LOOPNEST_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_LOOPNEST_H

#include "Emitter.h"
#include "llvm/ADT/MapVector.h"

#include <cassert>

namespace mlir::tad::cpu {

/// An operand. At the iteration `position`, it is the element of `type` at
/// `pointer + offset + dot(position, strides)`.
struct Access {
  Type type;
  Value pointer = nullptr;
  Index offset = 0;
  Indices strides = {};
  /// If not null, every element has this value on entry, whatever is in memory.
  /// An input then needs no pointer, and an output needs no separate fill. An
  /// input with neither a pointer nor a splat is one that the body ignores.
  Value splat = nullptr;

  bool dependsOn(unsigned loop) const { return strides[loop] != 0; }
  /// The element at `position`, as the first lane of a vector whose lanes are
  /// `stride` elements apart.
  Address at(ArrayRef<Index> position, const Index &stride = 1) const {
    assert(position.size() == strides.size() &&
           "expected an index for each stride");
    return {type, pointer, offset + dot(position, strides), stride};
  }
};

/// A loop from zero to `size`, in steps of one.
struct Loop {
  Index size;
  /// Whether an output is indexed by a sum of this loop and another, as in
  /// `out[2 * i + k]`. Different iterations may then write the same element,
  /// although the stride is not zero.
  bool overlaps = false;
};

struct LoopNest {
  /// The payload of the generic, which the nest does not own. It takes an
  /// element of each input and each output, and yields one for each output.
  Block *body = nullptr;
  /// The outermost first.
  SmallVector<Loop> loops;
  SmallVector<Access, 0> inputs, outputs;
  /// The value of `linalg.index d` is the offset of `linalgIndices[d]`, which
  /// has no pointer. As an access, it stays right when loops are permuted,
  /// merged or restricted.
  SmallVector<Access, 0> linalgIndices;
  /// Maps each scalar that the body uses from outside to its bufferized value.
  llvm::MapVector<Value, Value> capturedScalars;
  /// The same for each tensor that the body reads by `tensor.extract`. These
  /// have a stride for each dimension of the tensor, not for each loop.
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
  const Access &getCapturedTensor(Value tensor) const {
    assert(capturedTensors.contains(tensor) && "the body does not capture it");
    return capturedTensors.find(tensor)->second;
  }
  Indices getSizes() const;
  /// The sizes of the loops that `access` depends on, and one for the others.
  Indices getSizes(const Access &access) const;
  /// The product of the sizes of the loops in `subset`.
  Index getTripCount(ArrayRef<unsigned> subset) const;
  /// Whether some loop is known to have no iterations.
  bool isEmpty() const;
  /// Whether the body and the accesses agree with the loops and the operands.
  bool isWellFormed() const;

  /// Whether no two iterations of `loop` write the same element.
  bool isParallel(unsigned loop) const;
  bool hasOnlyParallelLoops() const;
  /// Whether the result depends on the order of iterations, beyond rounding:
  /// some element is updated repeatedly, and not by an associative operation.
  bool isOrdered() const;

  /// Drops the loops of one iteration, sorts the others by decreasing stride
  /// unless the nest is ordered, and collapses each pair of loops that is
  /// contiguous in every access. An elementwise op on dense operands of any
  /// rank becomes one loop.
  void simplify();
  /// Permutes the loops to `order`. Those that it leaves out are dropped.
  void reorder(ArrayRef<unsigned> order);
  /// Keeps `count` iterations of `loop`, starting with `first`.
  void restrict(unsigned loop, const Index &first, const Index &count);
  /// Replaces every SSA value that the nest refers to outside its body.
  void replaceValues(function_ref<Value(Value)> replacement);
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_LOOPNEST_H
