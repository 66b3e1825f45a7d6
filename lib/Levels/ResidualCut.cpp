#include "ResidualCut.h"
#include "MinCut.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tad;

Residuals tad::cutResiduals(
    ArrayRef<Value> needed, function_ref<int64_t(Value)> getCostOfStoring,
    function_ref<std::optional<int64_t>(Value)> getCostOfRecomputing,
    function_ref<SmallVector<Value>(Operation *)> getInputs) {
  // A value is two nodes. Cutting the edge between them stores it, and cutting
  // the one from the second to the sink recomputes it.
  MinCut network;
  llvm::MapVector<Value, unsigned> nodes;
  auto getNode = [&](Value value) {
    auto [entry, isNew] = nodes.try_emplace(value);
    if (isNew) {
      entry->second = network.addNode();
      network.addEdge(entry->second, network.addNode(),
                      getCostOfStoring(value));
    }
    return entry->second;
  };
  for (Value value : needed)
    network.addEdge(MinCut::kSource, getNode(value));
  for (size_t next = 0; next < nodes.size(); ++next) {
    auto [value, node] = nodes.begin()[next];
    std::optional<int64_t> cost = getCostOfRecomputing(value);
    if (!cost) {
      network.addEdge(node + 1, MinCut::kSink);
      continue;
    }
    if (*cost > 0)
      network.addEdge(node + 1, MinCut::kSink, *cost);
    for (Value input : getInputs(value.getDefiningOp()))
      network.addEdge(node + 1, getNode(input));
  }
  BitVector isRecomputed = network.solve();

  Residuals residuals;
  SetVector<Value> reached(llvm::from_range, needed);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (!isRecomputed[nodes[value] + 1])
      residuals.stored.insert(value);
    else if (residuals.recomputed.insert(value.getDefiningOp()).second)
      reached.insert_range(getInputs(value.getDefiningOp()));
  }
  return residuals;
}
