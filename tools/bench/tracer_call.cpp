// Prints the median seconds of a call of a jitted scalar function, with making
// its argument and reading its result, and then without.

#include "tensorad/tensorad.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace ad = tensorad;

template <typename Call>
static double timeCall(const Call &call) {
  // A round is short, so that few meet the scheduler.
  constexpr int rounds = 1'001, calls = 1'000;
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      call(i);
    std::chrono::duration<double> taken =
        std::chrono::steady_clock::now() - start;
    times.push_back(taken.count() / calls);
  }
  std::ranges::sort(times);
  return times[rounds / 2];
}

int main() {
  auto slope =
      ad::jit(ad::grad([](const ad::Tensor &x) { return 0.5 * x * sin(x); }));
  ad::Tensor x = ad::tensor(2.0);
  std::printf("%g\n", timeCall([&](int i) { slope(1.0 * i).item(); }));
  std::printf("%g\n", timeCall([&](int) { slope(x); }));
}
