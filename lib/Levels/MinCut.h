#ifndef TENSORAD_LIB_LEVELS_MINCUT_H
#define TENSORAD_LIB_LEVELS_MINCUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

#include <limits>

namespace mlir::tad {

/// A flow network, for finding its minimum cut.
class MinCut {
public:
  static constexpr unsigned kSource = 0, kSink = 1;
  static constexpr int64_t kUncuttable =
      std::numeric_limits<int64_t>::max() / 2;

  unsigned addNode() {
    outgoing.emplace_back();
    return outgoing.size() - 1;
  }
  void addEdge(unsigned from, unsigned to, int64_t capacity = kUncuttable);

  /// The nodes on the source's side of the minimum cut that is nearest to it.
  llvm::BitVector solve();

private:
  /// From the source, along edges with capacity left. -1 if out of reach.
  llvm::SmallVector<int> findDistances() const;
  void saturateShortestPaths(llvm::ArrayRef<int> distances);
  void saturate(llvm::ArrayRef<unsigned> path);

  struct Edge {
    unsigned to;
    int64_t capacity;
  };
  /// Each edge is followed by its reverse.
  llvm::SmallVector<Edge> edges;
  llvm::SmallVector<llvm::SmallVector<unsigned, 4>> outgoing = {{}, {}};
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_LEVELS_MINCUT_H
