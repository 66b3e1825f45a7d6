// The cache of compiled code: a repeated step emits and compiles nothing, and
// graphs that differ in one detail do not get each other's code.

#include "Testing.h"
#include "Tracer/Emit/ModuleText.h"

#include <ostream>

namespace {
struct Work {
  int64_t emitted, compiled;
  bool operator==(const Work &) const = default;
  // NOLINTNEXTLINE(llvm-prefer-static-*): a friend cannot be static.
  friend std::ostream &operator<<(std::ostream &os, const Work &work) {
    return os << work.emitted << " emitted, " << work.compiled << " compiled";
  }
};
} // namespace

static Work workOf(const std::function<void()> &action) {
  Work before{ad::detail::getNumEmittedModules(), ad::compile_count()};
  action();
  return {ad::detail::getNumEmittedModules() - before.emitted,
          ad::compile_count() - before.compiled};
}

/// Each run of `step` gets another number, and records its graph anew.
static void expectRepeatsAreFree(const std::function<void(double)> &step) {
  EXPECT_GT(workOf([&] { step(1); }).emitted, 0);
  for (double number : {2, 3, 4})
    EXPECT_EQ(workOf([&] { step(number); }), (Work{0, 0}));
}

/// `a * b`, with `b` compiled in as a constant: what a custom function captures
/// is one if its rule calls the function again.
static Tensor timesConstant(In a, In b) {
  Function scale;
  scale = ad::custom_jvp([&](In x) { return x * b; },
                         [&](In, In dx) { return scale(dx); });
  return scale(a);
}

static Tensor withSlope(In x, const Function &slope) {
  return ad::custom_jvp([](In x) { return x * x; },
                        [&](In x, In dx) { return slope(x) * dx; })(x);
}

TEST(RepeatedStep, OfImperativeTraining) {
  Tensor w = ad::randn({3, 5}, 1).requires_grad_();
  Tensor table = ad::randn({7, 3}, 2).requires_grad_();
  Tensor ids = tensor({6, 2, 6}), classes = tensor({0, 4, 1});
  expectRepeatsAreFree([&](double number) {
    w.zero_grad();
    table.zero_grad();
    Tensor hidden = tanh(ad::embedding(table, ids, {.sparse = true}));
    ad::cross_entropy(matmul(hidden, w), classes).backward();
    ad::no_grad guard;
    w -= 0.1 / number * w.grad();
    table -= 0.1 / number * table.grad();
  });
}

TEST(RepeatedStep, OfNestedFunctions) {
  auto f = [](In x) {
    Tensor y = ad::for_loop(0, 2, [](In, In v) { return v * v; }, x);
    y = ad::while_loop([](In v) { return v < 0; }, [](In v) { return -v; }, y);
    return ad::cond(y > 0, ad::checkpoint(cube), [](In v) { return -v; }, y);
  };
  expectRepeatsAreFree([&](double number) {
    EXPECT_TENSOR(ad::vmap(forward(reverse(f)))(tensor({number, 1.0})),
                  {132 * std::pow(number, 10), 132.0});
  });
}

TEST(RepeatedStep, WithARecursiveRuleAndANaN) {
  expectRepeatsAreFree([](double number) {
    EXPECT_TENSOR(timesConstant(tensor(number), tensor({std::nan(""), 2.0})),
                  {std::nan(""), 2 * number});
  });
}

TEST(RepeatedStep, ThatDonatesItsOperand) {
  Tensor x = ad::zeros(10'007).eval();
  expectRepeatsAreFree([&](double number) {
    x = x + number;
    x.eval();
  });
  EXPECT_TENSOR(x[0], 10);
}

TEST(RepeatedStep, NamesItsOwnLineWhenItFails) {
  Tensor a = tensor({8, 9, 10, 11, 12, 13, 14}), zero = tensor(0);
  EXPECT_MISUSE(fmod(a, zero).eval(), "zero");
  Work work = workOf([&] { EXPECT_MISUSE(fmod(a, zero).eval(), "zero"); });
  EXPECT_EQ(work.compiled, 0);
}

TEST(OtherGraph, WithTheSameTextSharesCode) {
  Tensor x = ad::arange(13.0);
  auto plain = [&] { (x * x).eval(); };
  // This has an alias between the operand and the product.
  auto aliased = [&] { square(x.to_dense()).eval(); };
  EXPECT_EQ(workOf(plain), (Work{1, 1}));
  EXPECT_EQ(workOf(aliased), (Work{1, 0}));
  EXPECT_EQ(workOf(aliased), (Work{0, 0}));
}

// In each test below, neighbouring lines have graphs that differ in one thing.

TEST(NearlyEqualGraphs, InOpcodesAndTypes) {
  Tensor a = tensor({1.0, 4.0}), b = tensor({3.0, 2.0});
  EXPECT_TENSOR(a + b, {4, 6});
  EXPECT_TENSOR(a - b, {-2, 2});
  EXPECT_TENSOR(tensor({1, 4}) - tensor({3, 2}), {-2, 2});
  EXPECT_TENSOR(tensor({1, 4, 5}) - tensor({3, 2, 1}), {-2, 2, 4});
  EXPECT_TENSOR(a.astype(ad::f32), {1, 4});
  EXPECT_TENSOR(a.astype(ad::i32), {1, 4});
}

TEST(NearlyEqualGraphs, InEdgesAndResults) {
  Tensor a = tensor(5.0), b = tensor(3.0);
  EXPECT_TENSOR(a * b - a, 10);
  EXPECT_TENSOR(a * b - b, 12);
  EXPECT_TENSOR(b - a * b, -12);
  // The same ops as in the first, with the product wanted too.
  Tensor product = a * b;
  EXPECT_TENSOR(product - a, 10);
  EXPECT_EQ(workOf([&] { EXPECT_TENSOR(product, 15); }), (Work{0, 0}));

  auto both = [](In x) { return std::pair(x * x, x + x); };
  EXPECT_TENSOR(ad::checkpoint(both)(a).first + 0, 25);
  EXPECT_TENSOR(ad::checkpoint(both)(a).second + 0, 10);
}

TEST(NearlyEqualGraphs, InAttributes) {
  Tensor m = tensor({{1.0, 2.0}, {3.0, 4.0}}), v = tensor({1.0, 2.0, 4.0, 3.0});
  EXPECT_TENSOR(m.sum(0), {4, 6});
  EXPECT_TENSOR(m.sum(1), {3, 7});
  EXPECT_TENSOR(m.prod(1), {2, 12});
  EXPECT_TENSOR(m.flip(0), {{3, 4}, {1, 2}});
  EXPECT_TENSOR(m.flip(1), {{2, 1}, {4, 3}});
  EXPECT_TENSOR(v.pad({1, 0}), {0, 1, 2, 4, 3});
  EXPECT_TENSOR(v.pad({0, 1}), {1, 2, 4, 3, 0});
  EXPECT_TENSOR(-v[Slice(None, 2)], {-1, -2});
  EXPECT_TENSOR(-v[Slice(None, 4, 2)], {-1, -4});

  Tensor image = v.reshape({1, 1, 4}).clone().eval();
  EXPECT_TENSOR(ad::max_pool1d(image, 2, /*stride=*/2).ravel(), {2, 4});
  EXPECT_TENSOR(ad::max_pool1d(image, 2, 1, 0, /*dilation=*/2).ravel(), {4, 3});

  Tensor index = tensor({{1, 0}, {0, 0}});
  EXPECT_TENSOR(m.gather(0, index), {{3, 2}, {1, 2}});
  EXPECT_TENSOR(m.gather(1, index), {{2, 1}, {3, 3}});
}

TEST(NearlyEqualGraphs, InTheOptionsOfAnEmbedding) {
  auto gradient = [](const ad::EmbeddingOptions &options) {
    return ad::grad([&](In table) {
      return ad::embedding(table, tensor({0, 1, 1}), options).sum();
    })(tensor({1.0, 2.0}));
  };
  EXPECT_TENSOR(gradient({}), {1, 2});
  EXPECT_TENSOR(gradient({.padding_idx = 0}), {0, 2});
  EXPECT_TENSOR(gradient({.padding_idx = 1}), {1, 0});
  EXPECT_TENSOR(gradient({.scale_grad_by_freq = true}), {1, 1});
}

TEST(NearlyEqualGraphs, InConstants) {
  Tensor one = tensor(1.0);
  EXPECT_TENSOR(1 / timesConstant(one, tensor(0.0)), inf);
  EXPECT_TENSOR(1 / timesConstant(one, tensor(-0.0)), -inf);
  EXPECT_TENSOR(timesConstant(one, tensor({1.0, 2.0})), {1, 2});
  EXPECT_TENSOR(timesConstant(one, tensor({1.0, 3.0})), {1, 3});
}

TEST(NearlyEqualGraphs, InTransformations) {
  Tensor m = tensor({{1.0, 2.0}, {3.0, 4.0}});
  auto negate = [](In x) { return -x; };
  EXPECT_TENSOR(ad::vmap(negate, 0, 0)(m), {{-1, -2}, {-3, -4}});
  EXPECT_TENSOR(ad::vmap(negate, 1, 0)(m), {{-1, -3}, {-2, -4}});
  EXPECT_TENSOR(ad::vmap(negate, 0, 1)(m), {{-1, -3}, {-2, -4}});

  Tensor a = tensor(5.0), b = tensor(3.0), one = tensor(1.0), none;
  auto times = [](In x, In y) { return x * y; };
  EXPECT_TENSOR(ad::jvp(times, {a, b}, {one, none}).second, 3);
  EXPECT_TENSOR(ad::jvp(times, {a, b}, {none, one}).second, 5);

  auto pullback =
      ad::vjp([](In x) { return std::pair(x * x, x + x); }, a).second;
  EXPECT_TENSOR(pullback(std::pair(one, none)), 10);
  EXPECT_TENSOR(pullback(std::pair(none, one)), 2);
}

TEST(NearlyEqualGraphs, InRegions) {
  Tensor x = tensor(3.0), yes = tensor(true);
  Function twice = [](In v) { return v + v; };
  Function squared = [](In v) { return v * v; };
  EXPECT_TENSOR(ad::cond(yes, twice, squared, x), 6);
  EXPECT_TENSOR(ad::cond(yes, squared, twice, x), 9);
  EXPECT_TENSOR(ad::while_loop([](In v) { return v < 12; }, twice, x), 12);
  EXPECT_TENSOR(ad::while_loop([](In v) { return v <= 12; }, twice, x), 24);
  EXPECT_TENSOR(ad::while_loop([](In v) { return v <= 12; }, squared, x), 81);
}

TEST(NearlyEqualGraphs, InCustomRules) {
  Tensor x = tensor(3.0);
  Function twice = [](In v) { return v + v; };
  Function squared = [](In v) { return v * v; };
  EXPECT_TENSOR(ad::grad([&](In v) { return withSlope(v, twice); })(x), 6);
  EXPECT_TENSOR(ad::grad([&](In v) { return withSlope(v, squared); })(x), 9);

  auto withBackward = [&](const Function &slope) {
    return ad::grad(ad::custom_vjp(
        [](In v) { return std::pair(-v, v); },
        [&](In saved, In cotangent) { return slope(saved) * cotangent; }))(x);
  };
  EXPECT_TENSOR(withBackward(twice), 6);
  EXPECT_TENSOR(withBackward(squared), 9);
}

TEST(NearlyEqualGraphs, InDonation) {
  Tensor x = ad::ones(10'009).eval();
  x = x + x;
  Tensor y = x.eval() + x;
  EXPECT_TENSOR(y.eval()[0], 4);
  EXPECT_TENSOR(x[0], 2);
}

TEST(NearlyEqualGraphs, InSettings) {
  auto slope = [] {
    return ad::grad([](In x) { return 0 * sqrt(x); })(tensor(0.0)).item();
  };
  EXPECT_EQ(slope(), 0);
  ad::set_strong_zeros(ad::StrongZeros::Off);
  EXPECT_TRUE(std::isnan(slope()));
  ad::set_strong_zeros(ad::StrongZeros::On);
  EXPECT_EQ(workOf(slope), (Work{0, 0}));
  ad::set_num_threads(3);
  EXPECT_EQ(workOf(slope), (Work{1, 1}));
  ad::set_num_threads(0);
}

TEST(RecursiveRule, CannotBeCompiledBeforeItIsTraced) {
  Function f;
  Tensor kept;
  f = ad::custom_jvp([](In x) { return -x; },
                     [&](In, In dx) {
                       kept = f(tensor(1.0));
                       EXPECT_ERROR(kept.eval(), "call of itself");
                       return f(dx);
                     });
  EXPECT_TENSOR(f(tensor(2.0)), -2);
  EXPECT_ERROR(kept.eval(), "call of itself");
}
