// A pool of aligned blocks in size classes. Each thread keeps a few small
// blocks to itself; the rest are shared under a lock, which is cheap beside
// the work of filling a larger block.

#include "Pool.h"
#include "tensorad/Runtime/Runtime.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <pthread.h>
#include <sys/mman.h>

namespace tensorad::runtime {

// Sizes go up by 64 bytes to 1 KiB, then in eight steps for each doubling. So
// at most a ninth of a block is waste, and no page of that is ever touched.
constexpr uint32_t stepBits = 3;
constexpr uint32_t steps = 1U << stepBits;
constexpr size_t maxRequestBytes = size_t{1} << 47;

static constexpr uint32_t getSizeClass(size_t bytes) {
  size_t units = (std::max<size_t>(bytes, 1) - 1) / blockAlignment;
  auto shift = static_cast<uint32_t>(std::bit_width(units | steps)) - 1;
  shift -= stepBits;
  return (shift * steps) + static_cast<uint32_t>(units >> shift);
}

static constexpr size_t getCapacity(uint32_t sizeClass) {
  uint32_t shift = std::max(sizeClass / steps, 1U) - 1;
  return (size_t{sizeClass - (shift * steps) + 1} << shift) * blockAlignment;
}

static_assert(getCapacity(getSizeClass(0)) == 64);
static_assert(getCapacity(getSizeClass(1024)) == 1024);
static_assert(getCapacity(getSizeClass(1025)) == 1152);

constexpr uint32_t numClasses = getSizeClass(maxRequestBytes) + 1;
constexpr uint32_t numSmallClasses = getSizeClass(size_t{16} << 10) + 1;
constexpr size_t threadCacheBytes = size_t{512} << 10;
constexpr size_t hugePageBytes = size_t{2} << 20;
constexpr size_t slackBytes = size_t{16} << 20;

static Block *pop(Block *&list) {
  assert(list && "the free list is empty");
  Block *block = list;
  list = block->next;
  return block;
}

static void push(Block *&list, Block *block) {
  block->next = list;
  list = block;
}

namespace {
/// `std::mutex` would tie an emitted library to the C++ library.
class Mutex {
public:
  void lock() { pthread_mutex_lock(&mutex); }
  void unlock() { pthread_mutex_unlock(&mutex); }

private:
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
};

class SharedPool {
public:
  Block *acquire(uint32_t sizeClass, size_t alignment) {
    std::scoped_lock lock(mutex);
    size_t capacity = getCapacity(sizeClass);
    Block *block = nullptr;
    if (lists[sizeClass] && alignment <= blockAlignment) {
      block = pop(lists[sizeClass]);
      usage.cached -= capacity;
    } else {
      // The pool grows only here, so this is the one place that bounds it.
      size_t needed = usage.used + capacity;
      size_t newPeak = std::max(peak, needed);
      shrinkTo(newPeak + (newPeak / 2) + slackBytes - needed);
      block = allocate(sizeClass, alignment);
      if (!block) {
        shrinkTo(0);
        block = allocate(sizeClass, alignment);
      }
      if (!block)
        return nullptr;
    }
    usage.used += capacity;
    peak = std::max(peak, usage.used);
    return block;
  }

  void release(Block *block) {
    std::scoped_lock lock(mutex);
    assert(usage.used >= getCapacity(block->sizeClass) && "double free");
    usage.used -= getCapacity(block->sizeClass);
    usage.cached += getCapacity(block->sizeClass);
    lastUse[block->sizeClass] = ++clock;
    push(lists[block->sizeClass], block);
  }

  void trim() {
    std::scoped_lock lock(mutex);
    shrinkTo(0);
    peak = usage.used;
  }

  TensorADPoolUsage getUsage() {
    std::scoped_lock lock(mutex);
    return usage;
  }

  Mutex mutex;

private:
  static Block *allocate(uint32_t sizeClass, size_t alignment) {
    size_t offset = std::max(alignment, sizeof(Block));
    void *base = nullptr;
    size_t bytes = offset + getCapacity(sizeClass);
    bool isLarge = bytes >= hugePageBytes;
    if (posix_memalign(&base, std::max(offset, isLarge ? hugePageBytes : 0),
                       bytes) != 0)
      return nullptr;
#ifdef MADV_HUGEPAGE
    // Kernels that stride through a large block would wait for the TLB.
    if (isLarge)
      madvise(base, bytes, MADV_HUGEPAGE);
#endif
    return new (Block::of(static_cast<char *>(base) + offset))
        Block{nullptr, nullptr, base, sizeClass};
  }

  /// Frees cached blocks, first of the class that was used longest ago.
  void shrinkTo(size_t cachedBytes) {
    while (usage.cached > cachedBytes) {
      uint32_t oldest = 0;
      for (uint32_t i = 0; i < numClasses; ++i)
        if (lists[i] && (!lists[oldest] || lastUse[i] < lastUse[oldest]))
          oldest = i;
      while (lists[oldest] && usage.cached > cachedBytes) {
        usage.cached -= getCapacity(oldest);
        std::free(pop(lists[oldest])->base);
      }
    }
  }

  std::array<Block *, numClasses> lists{};
  std::array<uint64_t, numClasses> lastUse{};
  uint64_t clock = 0;
  TensorADPoolUsage usage{};
  size_t peak = 0;
};

/// Has no destructor, so that it costs nothing to reach, and so that arrays
/// with static storage can still be freed while the process exits.
struct ThreadCache {
  std::array<Block *, numSmallClasses> lists;
  size_t bytes;
  bool isFlushedAtExit;
};
} // namespace

constinit static SharedPool sharedPool;
constinit static thread_local ThreadCache threadCache{};

/// Holding the lock across `fork` gives the child a consistent pool.
[[gnu::constructor(poolPriority)]] static void registerForkHandlers() {
  auto unlock = [] { sharedPool.mutex.unlock(); };
  pthread_atfork([] { sharedPool.mutex.lock(); }, unlock, unlock);
}

static void flush(ThreadCache &cache) {
  for (Block *&list : cache.lists)
    while (list)
      sharedPool.release(pop(list));
  cache.bytes = 0;
}

static void flushAtThreadExit(ThreadCache &cache) {
  constinit static pthread_once_t once = PTHREAD_ONCE_INIT;
  constinit static pthread_key_t key{};
  pthread_once(&once, [] {
    pthread_key_create(&key, [](void *exiting) {
      flush(*static_cast<ThreadCache *>(exiting));
      static_cast<ThreadCache *>(exiting)->isFlushedAtExit = false;
    });
  });
  pthread_setspecific(key, &cache);
  cache.isFlushedAtExit = true;
}

Block *acquireBlock(size_t bytes, size_t alignment) {
  if (bytes > maxRequestBytes)
    return nullptr;
  uint32_t sizeClass = getSizeClass(bytes);
  ThreadCache &cache = threadCache;
  if (sizeClass >= numSmallClasses || !cache.lists[sizeClass] ||
      alignment > blockAlignment)
    return sharedPool.acquire(sizeClass, alignment);
  cache.bytes -= getCapacity(sizeClass);
  return pop(cache.lists[sizeClass]);
}

void releaseBlock(Block *block) {
  if (block->sizeClass >= numSmallClasses) {
    sharedPool.release(block);
    return;
  }
  ThreadCache &cache = threadCache;
  if (!cache.isFlushedAtExit)
    flushAtThreadExit(cache);
  // Flushing everything keeps sizes that are out of use from filling the cache.
  if (cache.bytes > threadCacheBytes)
    flush(cache);
  cache.bytes += getCapacity(block->sizeClass);
  push(cache.lists[block->sizeClass], block);
}

const char *describeOutOfMemory(size_t bytes) {
  constinit static thread_local std::array<char, 96> message{};
  std::snprintf(message.data(), message.size(),
                "error: out of memory: cannot allocate %zu bytes", bytes);
  return message.data();
}

} // namespace tensorad::runtime

using namespace tensorad::runtime;

void *tensorad_pool_alloc(size_t bytes) {
  Block *block = acquireBlock(bytes);
  return block ? block->getMemory() : nullptr;
}

void tensorad_pool_free(void *block) {
  if (block)
    releaseBlock(Block::of(block));
}

void tensorad_pool_trim() {
  flush(threadCache);
  sharedPool.trim();
}

TensorADPoolUsage tensorad_pool_usage() {
  TensorADPoolUsage usage = sharedPool.getUsage();
  return {usage.used - threadCache.bytes, usage.cached + threadCache.bytes};
}
