// The edges of a `Dependence` that pass through memory.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_MEMORYDEPENDENCE_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_MEMORYDEPENDENCE_H

#include "Aliases.h"
#include "tensorad/Dialect/Dependence.h"

namespace mlir::tad {

/// Builds a memory SSA form. Each write makes a new state of its alias class,
/// which depends on the state before and on what is written. A read depends on
/// the last state that may precede it, so the number of edges is linear in that
/// of ops.
class Dependence::MemoryBuilder {
public:
  MemoryBuilder(Dependence &graph, Block &block, Flow flow)
      : graph(graph), block(block), flow(flow) {}

  MemoryAccess getAccess(Operation *op) { return accesses.get(op); }

  /// These take the block's ops in order, each after those that it holds. `op`
  /// may write its `sources`, and read into its `targets`.
  void addUse(Operation *op, MemoryAccess access, ArrayRef<Value> sources,
              ArrayRef<Value> targets);
  void endRegions(Operation *op) { numUsesAtEnd[op] = uses.size(); }
  void addBarrier() { numUsesAtLastBarrier = uses.size(); }

  /// Links each write to the reads that may follow it.
  void finish();

private:
  struct Use {
    Operation *op;
    MemoryAccess access;
    SmallVector<Value> sources, targets;
    /// The types that it may find in memory.
    SmallVector<Type, 2> contents;
    size_t position;
    /// The classes of its places, and whether unknown effects may reach one.
    llvm::SmallSetVector<MemoryPlace, 2> classes = {};
    bool isExposed = false;
    /// The state that it leaves each class in, if it writes.
    SmallVector<Node, 2> written = {};
  };
  /// The states of one piece of memory, each with the position of its write.
  using History = SmallVector<std::pair<size_t, Node>>;

  Node addState(History &history, const Use &use, bool isUnknown);
  void addWrite(Use &use);
  size_t countEarlierUses(const Use &use) const;
  static std::optional<Node> findState(const History &history, size_t numUses);
  void addRead(const Use &use);
  void addReadThroughHandle(const Use &use, const History &history);
  void addSharing(const Use &use, const History &history);
  void addUnknownRead(const Use &use, const History &history);

  Dependence &graph;
  Block &block;
  Flow flow;
  MemoryAccesses accesses;
  SmallVector<Use, 0> uses;
  DenseMap<Operation *, size_t> numUsesAtEnd;
  size_t numUsesAtLastBarrier = 0;
  /// The writes to each class of places.
  DenseMap<MemoryPlace, History> writes;
  /// The writes by ops with unknown effects, and the writes that such ops may
  /// read.
  History unknownWrites, exposedWrites;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_MEMORYDEPENDENCE_H
