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

/// An op that may leave a value in memory, and one that may read it back.
struct MemoryLink {
  Operation *writer, *reader;
};

/// Which values in a block, and in its regions, are computed from which.
/// Loops make cycles, so reachability here is their fixpoint. What an op writes
/// through a handle reaches each op that may read through it later.
///
/// For a batch, the null value stands for the memory that needs no handle.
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
  /// Each write to memory by which `sources` reach `sinks`. Those of values
  /// that did not themselves come from memory are first.
  /// With `throughUnknown`, an op with unknown effects may read what another
  /// wrote, though they share no handle.
  SmallVector<MemoryLink> findMemoryLinks(ArrayRef<Value> sources,
                                          ArrayRef<Value> sinks,
                                          bool throughUnknown) const;

private:
  class Builder;
  class MemoryBuilder;
  /// A value and 0, or the null value and the number of a state of memory.
  using Node = std::pair<Value, unsigned>;
  struct Edge {
    Node other;
    /// Null where no op moves anything, as between two states of memory.
    Operation *op;
  };
  using Edges = DenseMap<Node, SmallVector<Edge, 2>>;
  /// Memory after one write.
  struct State {
    Operation *writer;
    /// Whether only unknown effects say that it can be read.
    bool isUnknown;
  };

  /// The memory that a search passes through.
  enum class Through : uint8_t { None, Known, Any };

  static bool flows(Flow flow, Type from, Type to, bool keepsBits = false);
  void link(Node from, Node to, Operation *op);
  DenseSet<Node> reach(const Edges &edges, ArrayRef<Value> start,
                       Through through = Through::Known) const;
  Operation *findReader(Node state, const DenseSet<Node> &among) const;

  Edges forward, backward;
  /// State `n` is at `n - 1`.
  SmallVector<State> states;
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
