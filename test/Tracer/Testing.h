// What the tracer's tests share.

#ifndef TENSORAD_TEST_TRACER_TESTING_H
#define TENSORAD_TEST_TRACER_TESTING_H

#include "tensorad/tensorad.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

namespace ad = tensorad;
using ad::None, ad::Shape, ad::Slice, ad::Tensor, ad::tensor;
/// The type of a parameter.
using In = const Tensor &;

constexpr double inf = HUGE_VAL;

/// Whether `x` has the shape and the elements of `wanted`.
testing::AssertionResult isNear(In x, In wanted, double tolerance = 1e-12);
inline testing::AssertionResult isNear(In x, const ad::Literal &wanted,
                                       double tolerance = 1e-12) {
  return isNear(x, tensor(wanted, ad::f64), tolerance);
}
#define EXPECT_TENSOR(...) EXPECT_TRUE(isNear(__VA_ARGS__))

/// Whether `action` throws an error that has all these words.
testing::AssertionResult fails(const std::function<void()> &action,
                               const std::vector<std::string> &words);
#define EXPECT_ERROR(statement, ...)                                           \
  EXPECT_TRUE(fails([&] { statement; }, {__VA_ARGS__}))
/// The same, for an error that must name the line of the statement.
#define EXPECT_MISUSE(statement, ...)                                          \
  EXPECT_ERROR(statement, __FILE__ ":" + std::to_string(__LINE__) + ": ",      \
               __VA_ARGS__)

using Function = std::function<Tensor(In)>;

/// Whether both modes agree with central differences of `f` at `x`.
testing::AssertionResult differentiates(const Function &f, In x);

inline Tensor cube(In x) { return x * x * x; }

/// The derivative of `f` by forward mode, along ones.
inline Function forward(const Function &f) {
  return [=](In x) { return ad::jvp(f, x, ad::ones_like(x)).second; };
}

inline Function reverse(const Function &f) { return ad::grad(f); }

#endif // TENSORAD_TEST_TRACER_TESTING_H
