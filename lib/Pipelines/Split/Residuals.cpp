// The residuals are a minimum cut between the values that backward needs and
// those that it cannot recompute, in which a value costs by its size.

#include "Residuals.h"
#include "Levels/Costs.h"
#include "Levels/MinCut.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tad;

static bool isCheap(Operation *op) {
  return op && isRepeatable(op) && !isCostly(op);
}

/// Whether forward has `value` in memory even if it is not a residual. Other
/// values may vanish when their ops are fused.
static bool isMaterialized(Value value, Operation *handOver) {
  return !isCheap(value.getDefiningOp()) ||
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           user = handOver->getBlock()->findAncestorOpInBlock(*user);
           return !handOver->isBeforeInBlock(user) && !isCheap(user);
         });
}

/// The values that cheap ops compute from constants and sizes alone, such as
/// zeros and a triangular mask.
static DenseSet<Value> findConstants(Block &block) {
  DenseSet<Value> constants;
  auto isGiven = [&](Value value) {
    return value.getType().isIndex() || constants.contains(value);
  };
  for (Operation &op : block)
    if (llvm::all_of(getUsedValues(&op), isGiven) && isCheap(&op))
      constants.insert_range(op.getResults());
  return constants;
}

/// The costs of a byte. Storing takes a write and a read, unless the value is
/// written anyway. Recomputing costs little, but more than a few sizes do.
constexpr int64_t kStoreCost = 24, kKeepCost = 16, kRecomputeCost = 1;

static int64_t getCostOfStoring(Value value, Operation *handOver) {
  int64_t cost = estimateBytes(value) *
                 (isMaterialized(value, handOver) ? kKeepCost : kStoreCost);
  // Guessed sizes must not make a table seem smaller than the rows looked up.
  Value whole = getPartlyReadTensor(value.getDefiningOp());
  if (whole &&
      (hasDynamicShape(whole.getType()) || hasDynamicShape(value.getType())))
    return std::min(cost, estimateBytes(whole) * kKeepCost);
  return cost;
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

SmallVector<Value> tad::chooseResiduals(Operation *handOver,
                                        ArrayRef<Value> needed) {
  DenseSet<Value> constants = findConstants(*handOver->getBlock());
  // A value is two nodes. Cutting the edge between them stores it, and cutting
  // the one from the second to the sink recomputes it.
  MinCut network;
  llvm::MapVector<Value, unsigned> nodes;
  auto getNode = [&](Value value) {
    auto [entry, isNew] = nodes.try_emplace(value);
    if (isNew) {
      entry->second = network.addNode();
      network.addEdge(entry->second, network.addNode(),
                      getCostOfStoring(value, handOver));
    }
    return entry->second;
  };
  for (Value value : needed)
    network.addEdge(MinCut::kSource, getNode(value));
  for (size_t next = 0; next < nodes.size(); ++next) {
    auto [value, node] = nodes.begin()[next];
    if (!isCheap(value.getDefiningOp())) {
      network.addEdge(node + 1, MinCut::kSink);
      continue;
    }
    if (!constants.contains(value))
      network.addEdge(node + 1, MinCut::kSink,
                      estimateBytes(value) * kRecomputeCost);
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
  return sortByDefinition(*handOver->getBlock(), stored);
}
