// The memory of one function.

#ifndef TENSORAD_LIB_LOWERING_CPU_BUFFERS_ARENA_H
#define TENSORAD_LIB_LOWERING_CPU_BUFFERS_ARENA_H

#include "View.h"

#include <deque>

namespace mlir::tad::cpu {

/// Plans the memory of a function. Each buffer is first emitted as a call of
/// the allocator. Once the function is complete, the calls for buffers that
/// have a static size and do not escape are replaced with offsets into one
/// block, in which buffers share memory if their lifetimes do not overlap.
class Arena {
public:
  Buffer *allocate(Emitter &b, const Index &bytes);
  /// A buffer that was allocated elsewhere.
  Buffer *adopt(Value pointer, Buffer::Ownership ownership);
  /// Frees an owned buffer on the path that `b` is emitting.
  void release(Emitter &b, Buffer *buffer);
  /// Records that whoever receives the pointer will free `buffer`, which must
  /// therefore stay an allocation of its own.
  void markEscaping(Buffer *buffer) { planned.erase(buffer); }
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
  /// Allocations and frees in program order: a buffer, and the op that frees it
  /// or null for its allocation.
  SmallVector<std::pair<Buffer *, Operation *>> events;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_BUFFERS_ARENA_H
