#include "MinCut.h"

using namespace mlir::tad;

void MinCut::addEdge(unsigned from, unsigned to, int64_t capacity) {
  assert(from < outgoing.size() && to < outgoing.size() && "no such node");
  assert(capacity > 0 && "expected a positive capacity");
  outgoing[from].push_back(edges.size());
  edges.push_back({to, capacity});
  outgoing[to].push_back(edges.size());
  edges.push_back({from, 0});
}

// Edmonds and Karp: saturate a shortest path until the sink is out of reach.
llvm::BitVector MinCut::solve() {
  llvm::SmallVector<unsigned> arrivedBy(outgoing.size());
  while (true) {
    llvm::BitVector reached(outgoing.size());
    reached.set(kSource);
    llvm::SmallVector<unsigned> queue = {kSource};
    for (size_t next = 0; next < queue.size() && !reached[kSink]; ++next) {
      for (unsigned edge : outgoing[queue[next]]) {
        auto [to, capacity] = edges[edge];
        if (capacity == 0 || reached[to])
          continue;
        reached.set(to);
        arrivedBy[to] = edge;
        queue.push_back(to);
      }
    }
    if (!reached[kSink])
      return reached;

    llvm::SmallVector<unsigned> path;
    int64_t flow = kUncuttable;
    for (unsigned node = kSink; node != kSource;
         node = edges[path.back() ^ 1].to) {
      path.push_back(arrivedBy[node]);
      flow = std::min(flow, edges[path.back()].capacity);
    }
    assert(flow < kUncuttable &&
           "every path must have an edge that can be cut");
    for (unsigned edge : path) {
      edges[edge].capacity -= flow;
      edges[edge ^ 1].capacity += flow;
    }
  }
}
