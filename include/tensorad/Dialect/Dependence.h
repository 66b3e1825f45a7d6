// Activity analysis: which values depend on which, for every engine.

#ifndef TENSORAD_DIALECT_DEPENDENCE_H
#define TENSORAD_DIALECT_DEPENDENCE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

/// The kind of dependence that a graph follows.
enum class Flow : uint8_t {
  /// A change in one value changes the other smoothly. That never holds for an
  /// integer, unless it holds the bits of a float.
  Derivative,
  /// If one value differs between the examples of a batch, so may the other.
  /// This includes dependence through conditions and loop bounds.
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
/// For a batch, the null value stands for the memory that ops reach without a
/// handle, such as globals.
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
  /// Each write to memory by which `sources` reach `sinks`. Writes of values
  /// that were not themselves read from memory come first.
  /// With `throughUnknown`, an op with unknown effects may read what another
  /// wrote, though they share no handle.
  SmallVector<MemoryLink> findMemoryLinks(ArrayRef<Value> sources,
                                          ArrayRef<Value> sinks,
                                          bool throughUnknown) const;

private:
  class Builder;
  class MemoryBuilder;
  /// An SSA value, as (value, 0), or a state of memory, as (null, its number).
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
    /// Whether it is read only on the assumption that an op with unknown
    /// effects may read anything.
    bool isUnknown;
  };

  /// The memory that a search passes through.
  enum class Through : uint8_t { None, Known, Any };

  /// Whether a value of type `to` can depend on one of type `from`. With
  /// `keepsBits`, the op between them reinterprets bits.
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
