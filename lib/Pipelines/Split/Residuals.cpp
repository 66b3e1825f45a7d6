// The residuals are a minimum cut between the values that backward needs and
// those that it cannot recompute, in which each value weighs its size.

#include "Residuals.h"
#include "Levels/Costs.h"
#include "Levels/MinCut.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tad;

static bool isCheap(Operation *op) {
  return op && isRepeatable(op) && !isCostly(op);
}

/// A value that is neither a scalar nor a tensor, such as a vector, is stored
/// only as a last resort: a caller may have no way to hold it.
static bool isRecomputable(Value value) {
  Operation *op = value.getDefiningOp();
  return fitsOnTape(value.getType()) ? isCheap(op) : op && isRepeatable(op);
}

/// Whether forward has `value` in memory even if it is not a residual. Other
/// values may vanish when their ops are fused.
static bool isMaterialized(Value value) {
  return !isCheap(value.getDefiningOp()) ||
         !llvm::all_of(value.getUsers(), isCheap);
}

/// Storing a value takes a write and a read, unless it is written anyway.
static int64_t weigh(Value value) {
  int64_t weight = estimateBytes(value) * (isMaterialized(value) ? 2 : 3);
  // Guessed sizes must not make a table seem smaller than the rows looked up.
  Value whole = getPartlyReadTensor(value.getDefiningOp());
  if (whole &&
      (hasDynamicShape(whole.getType()) || hasDynamicShape(value.getType())))
    return std::min(weight, 2 * estimateBytes(whole));
  return weight;
}

/// Those of `values` in `block`, in the order of their definitions.
static SmallVector<Value> sortByDefinition(Block &block,
                                           const DenseSet<Value> &values) {
  SmallVector<Value> all(block.getArguments());
  for (Operation &op : block)
    llvm::append_range(all, op.getResults());
  return llvm::filter_to_vector(
      all, [&](Value value) { return values.contains(value); });
}

SmallVector<Value> tad::chooseResiduals(ArrayRef<Value> needed) {
  if (needed.empty())
    return {};
  // A value is two nodes, and cutting the edge between them stores it.
  MinCut network;
  llvm::MapVector<Value, unsigned> nodes;
  auto getNode = [&](Value value) {
    auto [entry, isNew] = nodes.try_emplace(value);
    if (isNew) {
      entry->second = network.addNode();
      network.addEdge(entry->second, network.addNode(), weigh(value));
    }
    return entry->second;
  };
  for (Value value : needed)
    network.addEdge(MinCut::kSource, getNode(value));
  for (size_t next = 0; next < nodes.size(); ++next) {
    auto [value, node] = nodes.begin()[next];
    if (!isRecomputable(value))
      network.addEdge(node + 1, MinCut::kSink);
    else
      for (Value input : getUsedValues(value.getDefiningOp()))
        network.addEdge(node + 1, getNode(input));
  }
  BitVector isInBackward = network.solve();

  DenseSet<Value> stored;
  SetVector<Value> reached(llvm::from_range, needed);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (isInBackward[nodes[value] + 1])
      reached.insert_range(getUsedValues(value.getDefiningOp()));
    else
      stored.insert(value);
  }
  return sortByDefinition(*Value(needed.front()).getParentBlock(), stored);
}
