// Finds what depends on a value: the one fixpoint behind every engine.

#ifndef TENSORAD_DIALECT_DEPENDENCE_H
#define TENSORAD_DIALECT_DEPENDENCE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

/// What a value passes on to those that are computed from it.
enum class Flow : uint8_t {
  /// A perturbation. Integers have none, unless they hold the bits of a float.
  Derivative,
  /// A difference between examples, which also passes through control flow.
  Batch
};

/// Which values in a block, and in its regions, are computed from which.
/// Loops make cycles, so reachability here is their fixpoint. A buffer stands
/// for whatever it ever holds.
class Dependence {
public:
  /// Nothing flows through the ops for which `isBarrier` holds.
  Dependence(Block &block, Flow flow,
             function_ref<bool(Operation *)> isBarrier);

  /// `sources`, and all that is computed from them.
  DenseSet<Value> findDependents(ArrayRef<Value> sources) const;
  /// `sinks`, and all that they are computed from.
  DenseSet<Value> findDependencies(ArrayRef<Value> sinks) const;
  /// The ops that compute one of `values` from another.
  SmallVector<Operation *> findOpsAmong(const DenseSet<Value> &values) const;

private:
  class Builder;
  struct Edge {
    Value other;
    Operation *op;
  };
  using Edges = DenseMap<Value, SmallVector<Edge, 2>>;
  static DenseSet<Value> reach(const Edges &edges, ArrayRef<Value> start);

  Edges forward, backward;
};

/// Whether only the shape of `operand` matters to its op, as for `tensor.dim`
/// or for `outs` that are overwritten unread.
bool isUsedForShapeOnly(OpOperand &operand);

/// Whether `op` may reach a global other than through its operands.
bool mayAccessGlobal(Operation *op);

/// Whether `map` takes an iteration space one-to-one onto a tensor of `shape`.
bool coversOnce(AffineMap map, ArrayRef<int64_t> shape,
                ArrayRef<int64_t> loopSizes);

/// Whether `op` writes each element of its output `init` exactly once.
bool isWrittenOnce(linalg::LinalgOp op, OpOperand &init);

/// The operands of `op`, and what its regions use from outside it.
SetVector<Value> getUsedValues(Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_DEPENDENCE_H
