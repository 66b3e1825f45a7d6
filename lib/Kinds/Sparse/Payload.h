// A common view of elementwise ops on tensors and of `linalg` ops: a scalar
// computation, the payload, that runs at each point of an iteration space.

#ifndef TENSORAD_LIB_KINDS_SPARSE_PAYLOAD_H
#define TENSORAD_LIB_KINDS_SPARSE_PAYLOAD_H

#include "tensorad/Dialect/Builders.h"

namespace mlir::tad {

/// The part of an op that computes one of its results. The indexing maps are
/// projected permutations; those of inputs may also hold zeros.
struct Payload {
  /// Fails for a payload with regions, effects or `linalg.index`.
  static std::optional<Payload> match(Value result);

  /// Only the inputs that the result needs.
  SmallVector<Indexed> inputs;
  /// For each input, the value by which `body` refers to its element: a block
  /// argument of a `linalg` op, or the tensor itself for an elementwise op.
  SmallVector<Value> elements;
  /// The ops that the result needs, in order.
  SmallVector<Operation *> body;
  Value yielded;
  AffineMap outputMap;
  /// For a reduction: its initial tensor, and the running value in `body`.
  Value init, running;

  unsigned getNumLoops() const { return outputMap.getNumDims(); }

  /// Copies the ops that compute `scalar`, a value of the body, with `values`
  /// for the elements. A null one is an element of an absent row: a zero that
  /// stays zero when it is scaled, even by an infinity or a NaN.
  Value emit(OpBuilder &builder, Value scalar, ValueRange values) const;
};

/// How a scalar of a payload depends on the inputs that are sparse.
struct SparseDependence {
  bool isDependent = false;
  /// Whether it is a sum of those inputs, each scaled by independent values.
  bool isLinear = false;
  /// Its constant value where all the sparse inputs are zero, or null.
  Attribute whenAbsent = nullptr;

  /// Whether it is zero where all the sparse inputs are.
  bool vanishes() const {
    auto real = dyn_cast_or_null<FloatAttr>(whenAbsent);
    return real && real.getValue().isZero();
  }
};

/// The dependence of each scalar of `payload` on the inputs marked in
/// `isSparse`.
DenseMap<Value, SparseDependence>
analyzeSparseDependence(const Payload &payload, const BitVector &isSparse);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_PAYLOAD_H
