#include "Gil.h"

#include <atomic>
#include <chrono>
#include <pthread.h>
#include <thread>
#include <unistd.h>

namespace mlir::tad::python {

/// The open scopes that the exit waits for.
static std::atomic<unsigned> numAwaited;

/// Before 3.14, an exiting Python ends a thread that asks for the GIL by
/// unwinding its stack. That aborts in a destructor, and would free Python's
/// objects without the GIL. So the thread sleeps until the process ends.
static void takeGil(llvm::function_ref<void()> take) {
  try {
    take();
  } catch (...) {
    for (;;)
      pause();
  }
}

WithoutGil::WithoutGil(Exit exit) : exit(exit) {
  if (exit == Exit::Waits)
    ++numAwaited;
  state = PyEval_SaveThread();
}

WithoutGil::~WithoutGil() {
  if (exit == Exit::Waits)
    --numAwaited;
  takeGil([&] { PyEval_RestoreThread(state); });
}

void runWithGil(llvm::function_ref<void()> job) {
  PyGILState_STATE before = PyGILState_UNLOCKED;
  takeGil([&] { before = PyGILState_Ensure(); });
  job();
  PyGILState_Release(before);
}

void prepareForExit() {
  // A child has none of its parent's other threads.
  pthread_atfork(nullptr, nullptr, [] { numAwaited = 0; });
  Py_AtExit([] {
    while (numAwaited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
}

} // namespace mlir::tad::python
