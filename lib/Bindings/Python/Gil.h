// The GIL, for threads that may outlive the interpreter, as daemon threads do.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_GIL_H
#define TENSORAD_LIB_BINDINGS_PYTHON_GIL_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <nanobind/nanobind.h>

namespace mlir::tad::python {

/// Releases the GIL for a scope. If Python has begun to exit meanwhile, the
/// thread stops at the scope's end.
class WithoutGil {
public:
  /// Whether the exit of the process waits for the scope's end. It must if the
  /// scope reads globals that have destructors, as the compiler does.
  enum class Exit : bool { Proceeds, Waits };

  explicit WithoutGil(Exit exit = Exit::Proceeds);
  WithoutGil(const WithoutGil &) = delete;
  WithoutGil &operator=(const WithoutGil &) = delete;
  ~WithoutGil();

private:
  Exit exit;
  PyThreadState *state;
};

/// May be called on any thread.
void runWithGil(llvm::function_ref<void()> job);

/// Call it once, on import.
void prepareForExit();

} // namespace mlir::tad::python

#endif // TENSORAD_LIB_BINDINGS_PYTHON_GIL_H
