// A jitted function follows the variables that it captures.

#include "Testing.h"

TEST(Captures, AreReboundWhileTheOldTensorLives) {
  Tensor w = tensor(0.0), best = w;
  auto inner = ad::jit([&] { return (w - 1).square(); });
  auto loss = ad::jit([&] { return inner(); });
  std::vector<Tensor> history;
  int64_t compiles = 0;
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(loss().item(), std::pow(0.25 * i - 1, 2));
    history.push_back(w);
    w = (w + 0.25).eval();
    if (i == 1)
      compiles = ad::compile_count();
  }
  EXPECT_EQ(ad::compile_count(), compiles);
  EXPECT_TENSOR(best, 0);
}

TEST(Captures, AreReboundUnderADerivative) {
  Tensor w = tensor(1.0);
  auto f = ad::jit([&](In x) { return x * w; });
  auto loss = [&](In p) {
    Tensor old = w;
    w = p;
    Tensor result = f(3.0);
    w = old;
    return result;
  };
  EXPECT_TENSOR(f(3.0), 3);
  EXPECT_TENSOR(ad::grad(loss)(2.0), 3);
  EXPECT_TENSOR(f(3.0), 3);
  EXPECT_TENSOR(ad::jit(ad::grad(loss))(2.0), 3);
  EXPECT_TENSOR(f(4.0), 4);
}

TEST(Captures, AreSwappedOrReplaced) {
  Tensor a = tensor(1.0), b = tensor(2.0);
  std::vector<Tensor> list = {tensor(10.0)}, kept = list;
  auto f = ad::jit([&] { return a + list[0]; });
  EXPECT_TENSOR(f(), 11);
  std::swap(a, b);
  EXPECT_TENSOR(f(), 12);
  list = std::vector{tensor(20.0)};
  EXPECT_TENSOR(f(), 22);
}

TEST(Captures, AreNotDisturbedByOtherHandles) {
  int traces = 0;
  Tensor w = tensor(2.0);
  auto byReference = ad::jit([&](In x) {
    ++traces;
    return x * ad::grad(cube)(w);
  });
  auto byValue = ad::jit([w, &traces](In x) {
    ++traces;
    return x * w;
  });
  for (int i = 0; i < 3; ++i) {
    Tensor other = w;
    EXPECT_TENSOR(byReference(other), 24);
    other = ad::grad(byValue)(w);
    EXPECT_TENSOR(other, 2);
  }
  EXPECT_EQ(traces, 2);
}
