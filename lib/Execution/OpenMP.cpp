#include "OpenMP.h"
#include "tensorad/Pipelines/BackEnd.h"
#include "tensorad/Runtime/Fork.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <atomic>
#include <cstdlib>
#include <mutex>

namespace mlir::tad {
using namespace tensorad::runtime;

/// OpenMP aborts or hangs on a count that it cannot read, though kernels bring
/// their own. It reads the variable again after a fork, so the change stays.
static void mendThreadCount() {
  constexpr const char *name = "OMP_NUM_THREADS";
  auto isCount = [](StringRef text) {
    unsigned count = 0;
    return !text.trim(' ').getAsInteger(10, count) && count > 0 &&
           count <= BackEndOptions::mostThreads;
  };
  std::string counts = llvm::sys::Process::GetEnv(name).value_or("1");
  SmallVector<StringRef> levels;
  StringRef(counts).split(levels, ',');
  if (llvm::all_of(levels, isCount))
    return;
  BackEndOptions byDefault;
  byDefault.threads = 0;
  setenv(name, llvm::utostr(byDefault.getNumThreads()).c_str(), /*replace=*/1);
}

/// `__kmpc_global_thread_num`, which a kernel calls before it forks threads.
constinit static std::atomic<void *> threadQuery = nullptr;
/// Unlike most queries, `omp_get_cancellation` takes no lock once OpenMP has
/// started.
constinit static std::atomic<void *> startingQuery = nullptr;

/// As OpenMP starts, it registers its handlers for `fork`, too late for a fork
/// that is already under way. So such a fork must end before any code can start
/// OpenMP's threads.
static int32_t startAndGetThread(void *location) {
  constinit static ForkSafeMutex mutex;
  constinit static std::atomic<bool> isReady = false;
  if (!isReady) {
    {
      std::scoped_lock lock(mutex);
      reinterpret_cast<int (*)()>(startingQuery.load())();
    }
    ForkGuard waitForFork;
    isReady = true;
  }
  return reinterpret_cast<int32_t (*)(void *)>(threadQuery.load())(location);
}

void prepareOpenMP(llvm::StringMap<void *> &symbols,
                   MutableArrayRef<llvm::sys::DynamicLibrary> libraries) {
  if (llvm::none_of(symbols.keys(), [](StringRef name) {
        return name.starts_with("__kmpc_") || name.starts_with("omp_");
      }))
    return;
  mendThreadCount();
  auto import = symbols.find("__kmpc_global_thread_num");
  if (import == symbols.end())
    return;
  for (llvm::sys::DynamicLibrary &library : libraries) {
    void *query = library.getAddressOfSymbol("omp_get_cancellation");
    if (!query ||
        library.getAddressOfSymbol(import->getKeyData()) != import->second)
      continue;
    // The user's libraries may bring another OpenMP. Only the first is watched.
    void *first = nullptr;
    if (threadQuery.compare_exchange_strong(first, import->second) ||
        first == import->second) {
      startingQuery = query;
      import->second = reinterpret_cast<void *>(startAndGetThread);
    }
    return;
  }
}

} // namespace mlir::tad
