// The pool's blocks, as the rest of the runtime sees them.

#ifndef TENSORAD_LIB_RUNTIME_POOL_H
#define TENSORAD_LIB_RUNTIME_POOL_H

#include <cstddef>
#include <cstdint>

namespace tensorad::runtime {

constexpr size_t blockAlignment = 64;
/// When the pool registers its handlers for `fork`: first of all constructors.
constexpr int poolPriority = 101;

/// The header that stands right before each block's memory.
struct alignas(blockAlignment) Block {
  /// A free block is on a list of the pool, and a call's on the call's list.
  Block *next;
  Block *previous;
  /// What the system allocator returned.
  void *base;
  uint32_t sizeClass;

  void *getMemory() { return this + 1; }
  static Block *of(void *memory) { return static_cast<Block *>(memory) - 1; }
};

/// Returns null if the memory cannot be had. `alignment` is a power of two.
Block *acquireBlock(size_t bytes, size_t alignment = blockAlignment);
void releaseBlock(Block *block);
/// The message for a failure to acquire `bytes`, valid until this thread's
/// next.
const char *describeOutOfMemory(size_t bytes);

} // namespace tensorad::runtime

#endif // TENSORAD_LIB_RUNTIME_POOL_H
