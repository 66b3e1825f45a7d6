#include "tensorad/Execution/Profile.h"
#include "tensorad/Execution/Benchmark.h"
#include "tensorad/Runtime/Fork.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <mutex>

namespace mlir::tad {

namespace {
struct Total {
  int64_t nanoseconds = 0;
  int64_t runs = 0;
};

struct Totals {
  tensorad::runtime::ForkSafeMutex mutex;
  DenseMap<const char *, Total> byLabel;
};
} // namespace

static Totals &getTotals() {
  static Totals totals;
  return totals;
}

int64_t beginProfiledKernel() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void endProfiledKernel(const char *label, int64_t start) {
  int64_t taken = beginProfiledKernel() - start;
  std::scoped_lock lock(getTotals().mutex);
  Total &total = getTotals().byLabel[label];
  total.nanoseconds += taken;
  ++total.runs;
}

llvm::Error printProfile(const Executable &executable,
                         ArrayRef<Array> arguments, raw_ostream &os) {
  getTotals().byLabel.clear();
  llvm::Expected<Timing> timing = timeCalls(executable, arguments);
  if (!timing)
    return timing.takeError();
  SmallVector<std::pair<StringRef, Total>> kernels(getTotals().byLabel.begin(),
                                                   getTotals().byLabel.end());
  llvm::sort(kernels, [](const auto &lhs, const auto &rhs) {
    return lhs.second.nanoseconds > rhs.second.nanoseconds;
  });
  double all = 0;
  for (const Total &total : llvm::make_second_range(kernels))
    all += static_cast<double>(total.nanoseconds);

  auto calls = static_cast<double>(timing->calls);
  os << llvm::formatv("{0,12} {1,7} {2,7}  {3,-32} {4}\n", "us a call", "share",
                      "runs", "kernel", "source");
  for (const auto &[label, total] : kernels) {
    auto [name, lines] = label.split('\t');
    auto time = static_cast<double>(total.nanoseconds);
    os << llvm::formatv("{0,12:f1} {1,7:p1} {2,7:f0}  {3,-32} {4}\n",
                        time / calls / 1e3, time / std::max(all, 1.0),
                        static_cast<double>(total.runs) / calls, name, lines);
  }
  os << llvm::formatv("{0,12:f1} in kernels, over all threads\n"
                      "{1,12:f1} for the median call, while profiling\n",
                      all / calls / 1e3, timing->median * 1e6);
  return llvm::Error::success();
}

} // namespace mlir::tad
