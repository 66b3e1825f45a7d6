// One lock, which `fork` takes to itself and all who block forks share.

#include "tensorad/Runtime/Fork.h"
#include "Pool.h"

#include <cassert>
#include <pthread.h>

namespace tensorad::runtime {

// Unless a writer goes first, threads that compile in turn starve a fork.
#ifdef PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
constexpr pthread_rwlock_t openGate =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
#else
constexpr pthread_rwlock_t openGate = PTHREAD_RWLOCK_INITIALIZER;
#endif

constinit static pthread_rwlock_t gate = openGate;
constinit static thread_local unsigned depth = 0;

void blockForks() {
  if (depth++ == 0)
    pthread_rwlock_rdlock(&gate);
}

void unblockForks() {
  assert(depth > 0 && "this thread does not block forks");
  if (--depth == 0)
    pthread_rwlock_unlock(&gate);
}

/// A thread that forks does not wait for itself. Counting it as a blocker lets
/// the host's own handlers use the library.
static void closeGate() {
  if (depth++ > 0)
    pthread_rwlock_unlock(&gate);
  pthread_rwlock_wrlock(&gate);
}

static void resumeBlocking() {
  if (--depth > 0)
    pthread_rwlock_rdlock(&gate);
}

/// `fork` prepares in the reverse order of registration, and must wait here
/// before it locks the pool, from which a blocker may allocate.
[[gnu::constructor(poolPriority + 1)]] static void registerForkHandlers() {
  auto inParent = [] {
    pthread_rwlock_unlock(&gate);
    resumeBlocking();
  };
  // The lock knows its owner and its waiters by threads that the child lacks.
  auto inChild = [] {
    gate = openGate;
    resumeBlocking();
  };
  pthread_atfork(closeGate, inParent, inChild);
}

} // namespace tensorad::runtime
