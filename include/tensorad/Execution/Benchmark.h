// Times the calls of a compiled function.

#ifndef TENSORAD_EXECUTION_BENCHMARK_H
#define TENSORAD_EXECUTION_BENCHMARK_H

#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

struct Timing {
  /// Seconds a call.
  double median = 0;
  double fastest = 0;
  int64_t calls = 0;
};

/// Calls `executable` for about `seconds`, and at least three times. Each call
/// sees what the one before has left in the donated arguments.
llvm::Expected<Timing> timeCalls(const Executable &executable,
                                 ArrayRef<Array> arguments,
                                 double seconds = 0.5);

} // namespace mlir::tad

#endif // TENSORAD_EXECUTION_BENCHMARK_H
