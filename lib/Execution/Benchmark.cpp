#include "tensorad/Execution/Benchmark.h"

#include <chrono>

namespace mlir::tad {

llvm::Expected<Timing> timeCalls(const Executable &executable,
                                 ArrayRef<Array> arguments, double seconds) {
  using Clock = std::chrono::steady_clock;
  // Short calls are timed in batches, so that reading the clock does not count.
  constexpr double shortestBatch = 1e-4;
  constexpr size_t fewestSamples = 3;

  Timing timing;
  SmallVector<Array> results;
  std::vector<double> samples;
  // The benchmark counts allocations per call, so this must not grow meanwhile.
  samples.reserve(size_t{1} << 16);
  int64_t batch = 1;
  for (double spent = 0; spent < seconds || samples.size() < fewestSamples;) {
    Clock::time_point start = Clock::now();
    for (int64_t i = 0; i < batch; ++i)
      if (llvm::Error error = executable.call(arguments, results))
        return error;
    double taken = std::chrono::duration<double>(Clock::now() - start).count();
    spent += taken;
    timing.calls += batch;
    samples.push_back(taken / static_cast<double>(batch));
    if (taken < shortestBatch)
      batch *= 2;
  }
  llvm::sort(samples);
  timing.median = samples[samples.size() / 2];
  timing.fastest = samples.front();
  return timing;
}

} // namespace mlir::tad
