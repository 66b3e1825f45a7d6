// `shared_ptr`s whose control blocks come from the runtime's pool, so that a
// repeated call of compiled code does not touch the heap.

#ifndef TENSORAD_LIB_ARRAYS_POOLALLOCATOR_H
#define TENSORAD_LIB_ARRAYS_POOLALLOCATOR_H

#include "tensorad/Runtime/Runtime.h"

#include <memory>
#include <new>

namespace mlir::tad {

template <typename T>
struct PoolAllocator {
  using value_type = T; // NOLINT(readability-identifier-naming)
  PoolAllocator() = default;
  template <typename U>
  PoolAllocator(const PoolAllocator<U> &) {}
  T *allocate(size_t count) {
    void *block = tensorad_pool_alloc(count * sizeof(T));
    if (!block)
      throw std::bad_alloc();
    return static_cast<T *>(block);
  }
  void deallocate(T *block, size_t) { tensorad_pool_free(block); }
  bool operator==(const PoolAllocator &) const = default;
};

/// A pointer to `data`, which frees the pool's `block` that it lies in.
inline std::shared_ptr<void> sharePoolBlock(void *block, void *data) {
  return {data, [block](void *) { tensorad_pool_free(block); },
          PoolAllocator<char>()};
}

} // namespace mlir::tad

#endif // TENSORAD_LIB_ARRAYS_POOLALLOCATOR_H
