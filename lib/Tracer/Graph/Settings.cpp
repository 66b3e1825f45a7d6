#include "Program.h"

using namespace tensorad;
using namespace tensorad::detail;

constinit static std::atomic<DType> defaultDType = f64;
constinit static std::atomic<int> numThreads = 0;
constinit static std::atomic<StrongZeros> strongZeros = StrongZeros::On;
constinit static std::atomic<int64_t> numChanges = 0;

void tensorad::set_default_dtype(DType dtype, Location at) {
  if (!is_floating_point(dtype))
    fail({"set_default_dtype", at}, "the default type must be a float type");
  defaultDType = dtype;
  ++numChanges;
}

void tensorad::set_num_threads(int threads, Location at) {
  if (threads < 0)
    fail({"set_num_threads", at}, "the count must not be negative");
  numThreads = threads;
  ++numChanges;
}

void tensorad::set_strong_zeros(StrongZeros mode) {
  strongZeros = mode;
  ++numChanges;
}

DType tensorad::get_default_dtype() { return defaultDType; }
int tensorad::get_num_threads() { return numThreads; }
StrongZeros tensorad::get_strong_zeros() { return strongZeros; }
int64_t detail::settingsVersion() { return numChanges; }
