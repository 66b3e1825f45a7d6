#include "GnuOpenMP.h"
#include "OpenMPStandIns.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>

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

struct GnuTeam {
  static constinit inline Import<void(void (*)(void *), void *, unsigned,
                                      unsigned)>
      parallel;
  static constinit inline Import<void()> barrier;
  static constinit inline Import<int()> threadNum, numThreads;

  static void run(void (*body)(void *), void *data, unsigned threads) {
    (*parallel)(body, data, threads, /*flags=*/0);
  }
  static int getThreadNum() { return (*threadNum)(); }
  static int getNumThreads() { return (*numThreads)(); }
  static void wait() { (*barrier)(); }
};
} // namespace

bool redirectToGnuOpenMP(llvm::StringMap<void *> &symbols,
                         llvm::MutableArrayRef<DynamicLibrary> libraries) {
  // LLVM's library has GCC's functions too.
  auto *library = llvm::find_if(libraries, [](DynamicLibrary &candidate) {
    return candidate.getAddressOfSymbol("GOMP_parallel");
  });
  if (library == libraries.end() ||
      library->getAddressOfSymbol("__kmpc_fork_call"))
    return false;

  auto standIns = OpenMPStandIns<GnuTeam>::get(symbols.keys());
  if (standIns.empty())
    return false;

  GnuTeam::parallel.bind(*library, "GOMP_parallel");
  GnuTeam::barrier.bind(*library, "GOMP_barrier");
  GnuTeam::threadNum.bind(*library, "omp_get_thread_num");
  GnuTeam::numThreads.bind(*library, "omp_get_num_threads");
  for (auto &symbol : symbols)
    if (void *standIn = standIns.lookup(symbol.getKey()))
      symbol.second = standIn;
  return true;
}

} // namespace mlir::tad
