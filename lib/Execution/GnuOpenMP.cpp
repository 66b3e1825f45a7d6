#include "GnuOpenMP.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <cassert>
#include <utility>

namespace mlir::tad {
using llvm::sys::DynamicLibrary;

namespace {
/// A function of GCC's library.
template <typename Type>
class Import {
public:
  /// The first library that is seen serves all later code too.
  void bind(DynamicLibrary &library, const char *name) {
    Type *unbound = nullptr;
    address.compare_exchange_strong(
        unbound, reinterpret_cast<Type *>(library.getAddressOfSymbol(name)));
  }
  Type *operator*() const { return address; }

private:
  std::atomic<Type *> address = nullptr;
};

/// The body of a parallel region, and the structure of what it captures.
struct Region {
  void (*body)(int32_t *thread, int32_t *boundThread, void *captures);
  void *captures;
};
} // namespace

constinit static Import<void(void (*)(void *), void *, unsigned, unsigned)>
    parallel;
constinit static Import<void()> barrier;
constinit static Import<int()> getThreadNum, getNumThreads;
/// For this thread's next region. 0 leaves the number to OpenMP.
constinit static thread_local unsigned requestedThreads = 0;

// Each of these stands for the `__kmpc_` function of that name. Their unnamed
// parameters are a source location and the calling thread's number.

static int32_t globalThreadNum(void *) { return (*getThreadNum)(); }

static void pushNumThreads(void *, int32_t, int32_t count) {
  requestedThreads = count;
}

/// It is called as a variadic function, which on Linux passes pointers alike.
static void forkCall(void *, [[maybe_unused]] int32_t numCaptures,
                     decltype(Region::body) body, void *captures) {
  assert(numCaptures <= 1 && "LLVM puts the captures in one structure");
  Region region{body, captures};
  auto run = [](void *data) {
    int32_t thread = (*getThreadNum)();
    auto *region = static_cast<Region *>(data);
    region->body(&thread, &thread, region->captures);
  };
  (*parallel)(run, &region, std::exchange(requestedThreads, 0), /*flags=*/0);
}

/// Narrows the inclusive range of trips to this thread's first chunk.
static void forStaticInit(void *, int32_t, int32_t, int32_t *isLast,
                          uint64_t *first, uint64_t *last, int64_t *stride,
                          [[maybe_unused]] int64_t step, int64_t chunk) {
  assert(*first == 0 && step == 1 && "LLVM counts trips from 0");
  uint64_t thread = (*getThreadNum)();
  uint64_t threads = (*getNumThreads)();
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

static void waitForTeam(void *, int32_t) { (*barrier)(); }

/// Stands for `kmp_set_blocktime`. GCC's threads soon sleep by themselves.
static void setBlockTime(int) {}

bool redirectToGnuOpenMP(llvm::StringMap<void *> &symbols,
                         llvm::MutableArrayRef<DynamicLibrary> libraries) {
  // LLVM's library has GCC's functions too.
  auto *library = llvm::find_if(libraries, [](DynamicLibrary &candidate) {
    return candidate.getAddressOfSymbol("GOMP_parallel");
  });
  if (library == libraries.end() ||
      library->getAddressOfSymbol("__kmpc_fork_call"))
    return false;

  auto addressOf = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  llvm::StringMap<void *> standIns = {
      {"__kmpc_barrier", addressOf(waitForTeam)},
      {"__kmpc_for_static_fini", addressOf(forStaticFini)},
      {"__kmpc_for_static_init_8u", addressOf(forStaticInit)},
      {"__kmpc_fork_call", addressOf(forkCall)},
      {"__kmpc_global_thread_num", addressOf(globalThreadNum)},
      {"__kmpc_push_num_threads", addressOf(pushNumThreads)},
      {"kmp_set_blocktime", addressOf(setBlockTime)}};
  if (llvm::any_of(symbols.keys(), [&](llvm::StringRef name) {
        return name.starts_with("__kmpc_") && !standIns.contains(name);
      }))
    return false;

  parallel.bind(*library, "GOMP_parallel");
  barrier.bind(*library, "GOMP_barrier");
  getThreadNum.bind(*library, "omp_get_thread_num");
  getNumThreads.bind(*library, "omp_get_num_threads");
  for (auto &symbol : symbols)
    if (void *standIn = standIns.lookup(symbol.getKey()))
      symbol.second = standIn;
  return true;
}

} // namespace mlir::tad
