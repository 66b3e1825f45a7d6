// The memory of one function.

#ifndef TENSORAD_LIB_LOWERING_CPU_BUFFERS_ARENA_H
#define TENSORAD_LIB_LOWERING_CPU_BUFFERS_ARENA_H

#include "View.h"

#include <deque>

namespace mlir::tad::cpu {

/// Every buffer starts as a call of the allocator. Once the function is
/// complete, those of static size that were never handed over are given places
/// in one block instead.
class Arena {
public:
  Buffer *allocate(Emitter &b, const Index &bytes);
  /// A buffer that was allocated elsewhere.
  Buffer *adopt(Value pointer, Buffer::Rights rights);
  /// Frees an owned buffer on the path that `b` is emitting.
  void release(Emitter &b, Buffer *buffer);
  /// Leaves it to the receiver of its pointer to free `buffer`.
  void handOver(Buffer *buffer) { planned.erase(buffer); }
  /// Whether `buffer` may still get a place in the block.
  bool isPlanned(Buffer *buffer) const { return planned.contains(buffer); }

  /// Assigns the places. Returns the size of the block.
  int64_t plan();
  /// Replaces the allocations with their places in `block`.
  void place(Value block);

private:
  struct Lifetime {
    int64_t bytes;
    int64_t offset = 0;
    SmallVector<Operation *, 1> releases = {};
  };

  std::deque<Buffer> buffers;
  DenseMap<Buffer *, Lifetime> planned;
  /// In program order: a buffer, and the op that frees it or, at first, null.
  SmallVector<std::pair<Buffer *, Operation *>> events;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_BUFFERS_ARENA_H
