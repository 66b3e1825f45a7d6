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

llvm::SmallVector<int> MinCut::findDistances() const {
  llvm::SmallVector<int> distances(outgoing.size(), -1);
  distances[kSource] = 0;
  llvm::SmallVector<unsigned> queue = {kSource};
  for (size_t next = 0; next < queue.size(); ++next) {
    for (unsigned edge : outgoing[queue[next]]) {
      auto [to, capacity] = edges[edge];
      if (capacity == 0 || distances[to] >= 0)
        continue;
      distances[to] = distances[queue[next]] + 1;
      queue.push_back(to);
    }
  }
  return distances;
}

void MinCut::saturate(llvm::ArrayRef<unsigned> path) {
  int64_t flow = kUncuttable;
  for (unsigned edge : path)
    flow = std::min(flow, edges[edge].capacity);
  assert(flow < kUncuttable && "every path must have an edge that can be cut");
  for (unsigned edge : path) {
    edges[edge].capacity -= flow;
    edges[edge ^ 1].capacity += flow;
  }
}

void MinCut::saturateShortestPaths(llvm::ArrayRef<int> distances) {
  // How many of each node's edges are known to lead nowhere.
  llvm::SmallVector<unsigned> numTried(outgoing.size());
  llvm::SmallVector<unsigned> path;
  auto getEnd = [&] { return path.empty() ? kSource : edges[path.back()].to; };
  while (numTried[kSource] < outgoing[kSource].size()) {
    unsigned node = getEnd();
    if (node == kSink) {
      saturate(path);
      path.clear();
    } else if (numTried[node] == outgoing[node].size()) {
      path.pop_back();
      ++numTried[getEnd()];
    } else if (unsigned edge = outgoing[node][numTried[node]];
               edges[edge].capacity > 0 &&
               distances[edges[edge].to] == distances[node] + 1) {
      path.push_back(edge);
    } else {
      ++numTried[node];
    }
  }
}

// Dinic: saturate all the shortest paths, until the sink is out of reach.
llvm::BitVector MinCut::solve() {
  llvm::SmallVector<int> distances = findDistances();
  for (; distances[kSink] >= 0; distances = findDistances())
    saturateShortestPaths(distances);
  llvm::BitVector reached(outgoing.size());
  for (size_t node = 0; node < distances.size(); ++node)
    reached[node] = distances[node] >= 0;
  return reached;
}
