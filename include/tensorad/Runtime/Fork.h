// Keeps `fork` from copying a lock that another thread holds, or data that it
// is in the middle of changing.

#ifndef TENSORAD_RUNTIME_FORK_H
#define TENSORAD_RUNTIME_FORK_H

#include <mutex>

namespace tensorad::runtime {

/// Between these two calls, a `fork` on another thread waits. They nest.
///
/// A waiting `fork` holds OpenMP's locks, and makes `blockForks` wait on other
/// threads. So in between, a thread must not run compiled code, nor wait for a
/// thread that has yet to call `blockForks`.
void blockForks();
void unblockForks();

/// Blocks forks while it lives.
class ForkGuard {
public:
  ForkGuard() { blockForks(); }
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
  ~ForkGuard() { unblockForks(); }
};

/// A mutex that blocks forks while it is held, so a child finds it free.
class ForkSafeMutex {
public:
  void lock() {
    blockForks();
    mutex.lock();
  }
  void unlock() {
    mutex.unlock();
    unblockForks();
  }

private:
  std::mutex mutex;
};

} // namespace tensorad::runtime

#endif // TENSORAD_RUNTIME_FORK_H
