// One view of elementwise ops on tensors and of `linalg` ops: a scalar program,
// run at each point of some loops.

#ifndef TENSORAD_LIB_KINDS_SPARSE_PAYLOAD_H
#define TENSORAD_LIB_KINDS_SPARSE_PAYLOAD_H

#include "tensorad/Dialect/Builders.h"

namespace mlir::tad {

/// What computes one result. Each index of an input is a loop or a constant,
/// and each of the output is a loop of its own.
struct Kernel {
  static std::optional<Kernel> match(Value result);

  /// Only the inputs that the result needs.
  SmallVector<Indexed> inputs;
  /// What stands for an element of each input in `body`.
  SmallVector<Value> elements;
  SmallVector<Operation *> body;
  Value yielded;
  AffineMap outputMap;
  /// Of a reduction: its initial tensor, and what stands for the running value.
  Value init, running;

  unsigned getNumLoops() const { return outputMap.getNumDims(); }

  /// Builds `scalar`, a value of the body, from `values` for the elements. A
  /// null one is an absent row: an exact zero, under any scaling.
  Value emit(OpBuilder &builder, Value scalar, ValueRange values) const;
};

/// How a scalar of a kernel depends on the inputs that are sparse.
struct SparseDependence {
  bool isDependent = false;
  /// Whether it is a sum of those inputs, each scaled by independent values.
  bool isLinear = false;
  /// Its value in a row that is absent from them all, if that is known.
  Attribute whenAbsent = nullptr;

  bool vanishes() const {
    auto real = dyn_cast_or_null<FloatAttr>(whenAbsent);
    return real && real.getValue().isZero();
  }
};

/// The dependence of each scalar of `kernel` on the inputs marked in
/// `isSparse`.
DenseMap<Value, SparseDependence>
analyzeSparseDependence(const Kernel &kernel, const BitVector &isSparse);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_PAYLOAD_H
