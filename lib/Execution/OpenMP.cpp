#include "OpenMP.h"
#include "GnuOpenMP.h"
#include "tensorad/Pipelines/BackEnd.h"
#include "tensorad/Runtime/Fork.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <atomic>
#include <cstdlib>
#include <mutex>

namespace mlir::tad {
using namespace tensorad::runtime;

/// Replaces a malformed `OMP_NUM_THREADS`, on which libomp aborts or hangs even
/// though each kernel passes its own count. The variable is not restored,
/// because libomp reads it again in the child of a fork.
static void sanitizeThreadCount() {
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
constinit static std::atomic<void *> getThreadNum = nullptr;
/// `omp_get_cancellation`, which is called only to initialize libomp. Unlike
/// most queries, it takes no lock once that is done.
constinit static std::atomic<void *> initializingQuery = nullptr;

/// Stands in for `__kmpc_global_thread_num`. libomp registers its handlers for
/// `fork` as it initializes, which is too late for a fork that is already under
/// way. So the first call initializes libomp, and waits for any such fork to
/// end before it lets a kernel start threads.
static int32_t initializeAndGetThreadNum(void *location) {
  constinit static ForkSafeMutex mutex;
  constinit static std::atomic<bool> isReady = false;
  if (!isReady) {
    {
      std::scoped_lock lock(mutex);
      reinterpret_cast<int (*)()>(initializingQuery.load())();
    }
    ForkGuard waitForFork;
    isReady = true;
  }
  return reinterpret_cast<int32_t (*)(void *)>(getThreadNum.load())(location);
}

void prepareOpenMP(llvm::StringMap<void *> &symbols,
                   MutableArrayRef<llvm::sys::DynamicLibrary> libraries) {
  if (llvm::none_of(symbols.keys(), [](StringRef name) {
        return name.starts_with("__kmpc_") || name.starts_with("omp_");
      }))
    return;
  if (redirectToGnuOpenMP(symbols, libraries))
    return;
  sanitizeThreadCount();
  auto import = symbols.find("__kmpc_global_thread_num");
  if (import == symbols.end())
    return;
  for (llvm::sys::DynamicLibrary &library : libraries) {
    void *query = library.getAddressOfSymbol("omp_get_cancellation");
    if (!query ||
        library.getAddressOfSymbol(import->getKeyData()) != import->second)
      continue;
    // The user's libraries may bring another OpenMP. Only the first one that is
    // seen is redirected.
    void *first = nullptr;
    if (getThreadNum.compare_exchange_strong(first, import->second) ||
        first == import->second) {
      initializingQuery = query;
      import->second = reinterpret_cast<void *>(initializeAndGetThreadNum);
    }
    return;
  }
}

} // namespace mlir::tad
