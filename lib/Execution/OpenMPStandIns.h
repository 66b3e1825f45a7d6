// Takes the place of LLVM's OpenMP library, so that compiled code's parallel
// loops can run on the threads of a host.

#ifndef TENSORAD_LIB_EXECUTION_OPENMPSTANDINS_H
#define TENSORAD_LIB_EXECUTION_OPENMPSTANDINS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cassert>
#include <utility>

namespace mlir::tad {

/// `Team` has these static functions:
///
///   void run(void (*body)(void *), void *data, unsigned threads)
///   int getThreadNum(), int getNumThreads()    for the body
///   void wait()                                the barrier that ends a loop
template <typename Team>
class OpenMPStandIns {
public:
  /// The addresses for code with these `imports`. There are none if it needs
  /// more of the library than is here.
  static llvm::StringMap<void *> get(const auto &imports) {
    auto addressOf = [](auto *function) {
      return reinterpret_cast<void *>(function);
    };
    llvm::StringMap<void *> standIns = {
        {"__kmpc_barrier", addressOf(barrier)},
        {"__kmpc_for_static_fini", addressOf(forStaticFini)},
        {"__kmpc_for_static_init_8u", addressOf(forStaticInit)},
        {"__kmpc_fork_call", addressOf(forkCall)},
        {"__kmpc_global_thread_num", addressOf(globalThreadNum)},
        {"__kmpc_push_num_threads", addressOf(pushNumThreads)},
        {"kmp_set_blocktime", addressOf(setBlockTime)}};
    if (llvm::any_of(imports, [&](llvm::StringRef name) {
          return name.starts_with("__kmpc_") && !standIns.contains(name);
        }))
      standIns.clear();
    return standIns;
  }

private:
  /// The body of a parallel region, and the structure of what it captures.
  struct Region {
    void (*body)(int32_t *thread, int32_t *boundThread, void *captures);
    void *captures;
  };

  /// For this thread's next region. 0 leaves the number to the team.
  static constinit inline thread_local unsigned requestedThreads = 0;

  // Each of these stands for the `__kmpc_` function of that name. Their unnamed
  // parameters are a source location and the calling thread's number.

  static int32_t globalThreadNum(void *) { return Team::getThreadNum(); }

  static void pushNumThreads(void *, int32_t, int32_t count) {
    requestedThreads = count;
  }

  /// It is called as a variadic function, which on Linux passes pointers alike.
  static void forkCall(void *, [[maybe_unused]] int32_t numCaptures,
                       decltype(Region::body) body, void *captures) {
    assert(numCaptures <= 1 && "LLVM puts the captures in one structure");
    Region region{body, captures};
    auto run = [](void *data) {
      int32_t thread = Team::getThreadNum();
      auto *region = static_cast<Region *>(data);
      region->body(&thread, &thread, region->captures);
    };
    Team::run(run, &region, std::exchange(requestedThreads, 0));
  }

  /// Narrows the inclusive range of trips to this thread's first chunk.
  static void forStaticInit(void *, int32_t, int32_t, int32_t *isLast,
                            uint64_t *first, uint64_t *last, int64_t *stride,
                            [[maybe_unused]] int64_t step, int64_t chunk) {
    assert(*first == 0 && step == 1 && "LLVM counts trips from 0");
    uint64_t thread = Team::getThreadNum();
    uint64_t threads = Team::getNumThreads();
    uint64_t trips = *last + 1;
    if (chunk > 0) {
      *first = thread * chunk;
      *last = *first + chunk - 1;
      *stride = static_cast<int64_t>(threads) * chunk;
      *isLast = (trips - 1) / chunk % threads == thread;
      return;
    }
    auto getStart = [&](uint64_t part) {
      return (part * (trips / threads)) + std::min(part, trips % threads);
    };
    *first = getStart(thread);
    *last = getStart(thread + 1) - 1;
    *stride = static_cast<int64_t>(trips);
    *isLast = thread + 1 == std::min(threads, trips);
  }

  static void forStaticFini(void *, int32_t) {}

  static void barrier(void *, int32_t) { Team::wait(); }

  /// Stands for `kmp_set_blocktime`. A host's threads soon sleep by themselves.
  static void setBlockTime(int) {}
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_OPENMPSTANDINS_H
