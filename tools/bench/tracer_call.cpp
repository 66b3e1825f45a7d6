// Prints the median seconds of a call of a jitted scalar function, with making
// its argument and reading its result, and then without. Then prints the
// median processor time of a step of eager training.

#include "tensorad/tensorad.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>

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

/// The perceptron is so small that nearly all the time is the tracer's.
static double timeEagerStep() {
  constexpr int layers = 3, width = 8, rounds = 101, steps = 50;
  std::vector<ad::Tensor> parameters;
  for (int i = 0; i < layers; ++i) {
    parameters.push_back(ad::randn({width, width}).requires_grad_());
    parameters.push_back(ad::zeros(width).requires_grad_());
  }
  ad::Tensor x = ad::randn({4, width}), classes = ad::tensor({0, 1, 2, 3});
  auto step = [&] {
    ad::Tensor y = x;
    for (size_t i = 0; i < parameters.size(); i += 2)
      y = tanh(matmul(y, parameters[i]) + parameters[i + 1]);
    ad::cross_entropy(y, classes).backward();
    ad::no_grad guard;
    for (ad::Tensor &parameter : parameters) {
      parameter -= 0.01 * parameter.grad();
      parameter.zero_grad();
    }
  };
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    std::clock_t start = std::clock();
    for (int i = 0; i < steps; ++i)
      step();
    times.push_back(1.0 * (std::clock() - start) / CLOCKS_PER_SEC / steps);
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
  std::printf("%g\n", timeEagerStep());
}
