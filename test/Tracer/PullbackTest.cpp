// The pullback of `vjp`, which runs on the residuals of the forward pass.

#include "Testing.h"

#include <fstream>

/// Doubles `x` until it reaches 50, with a slope that differs on each trip.
static Tensor grow(In x) {
  return ad::while_loop([](In v) { return v < 50; },
                        [](In v) { return 2 * v + sin(v); }, x);
}

/// Has tapes whose second size is dynamic too.
static Tensor nest(In x) {
  auto inner = [](In v) { return grow(v) / 40 + v; };
  return ad::while_loop([](In v) { return v < 6; }, inner, x);
}

static Tensor branch(In x) {
  return ad::cond(x > 2, grow, [](In v) { return exp(cube(v)); }, x);
}

/// The derivative of the scalar function `f`, by a pullback.
static Function pulled(const Function &f) {
  return [=](In x) { return ad::vjp(f, x).second(ad::ones_like(x)); };
}

TEST(Pullbacks, HoldNoForwardPass) {
  auto f = [](In x) { return grow(matmul(x, x).sum()); };
  Tensor x = tensor({{1.0, 0.5}, {0.25, 0.125}});
  auto [y, pullback] = ad::vjp(f, x);
  EXPECT_TENSOR(y, f(x));
  Tensor slope = ad::grad(f)(x);
  // tracer.test looks at the ops that this runs, and runs it.
  std::ofstream(testing::TempDir() + "pullback.mlir")
      << ad::to_mlir([&](In seed) { return pullback(seed) / slope; }, y);
}

TEST(Pullbacks, MayBeCalledManyTimes) {
  // Large enough for a buffer to be donated.
  Tensor x = ad::linspace(0, 1, 40'000), slope = exp(sin(x)) * cos(x);
  auto f = [](In x) { return exp(sin(x)); };
  auto [y, pullback] = ad::vjp(f, x);
  y += 1;
  x *= 0;
  int64_t compiles = 0;
  for (int i = 1; i < 6; ++i) {
    EXPECT_TENSOR(pullback(ad::ones_like(x) * i) / i, slope);
    if (i == 3)
      compiles = ad::compile_count();
  }
  EXPECT_EQ(ad::compile_count(), compiles);
}

TEST(Pullbacks, ShareCodeWhateverTheTripCount) {
  auto check = [](double at) {
    auto [y, pullback] = ad::vjp(nest, tensor(at));
    EXPECT_TENSOR(y, nest(tensor(at)));
    EXPECT_TENSOR(pullback(tensor(1.0)), reverse(nest)(tensor(at)), 1e-9);
  };
  check(1);
  int64_t compiles = ad::compile_count();
  for (double at : {0.1, 5.0, 7.0})
    check(at);
  EXPECT_EQ(ad::compile_count(), compiles);
}

TEST(Pullbacks, NestInTransformations) {
  Tensor x = tensor(2.5), xs = tensor({0.5, 2.5, 60.0});
  for (const Function &f : {Function(nest), Function(branch)}) {
    Tensor second = forward(reverse(f))(x);
    EXPECT_TENSOR(forward(pulled(f))(x) / second, 1, 1e-9);
    EXPECT_TENSOR(pulled(pulled(f))(x) / second, 1, 1e-9);
    EXPECT_TENSOR(ad::jit(ad::vmap(pulled(f)))(xs) / ad::vmap(reverse(f))(xs),
                  {1, 1, 1}, 1e-9);
  }
}

TEST(Pullbacks, AreCapturedByTransformations) {
  Tensor x = tensor(2.5), slope = reverse(nest)(x), seeds = tensor({1.0, -2.0});
  auto pullback = ad::vjp(nest, x).second;
  Function apply = [&](In seed) { return pullback(seed) / slope; };
  EXPECT_TENSOR(ad::vmap(apply)(seeds), seeds, 1e-9);
  EXPECT_TENSOR(ad::jit(apply)(tensor(3.0)), 3, 1e-9);
  EXPECT_TENSOR(reverse(apply)(x), 1, 1e-9);
  auto step = [&](In, In v) { return 2 * apply(v); };
  EXPECT_TENSOR(ad::for_loop(0, 3, step, x), 20, 1e-9);
  auto withRule =
      ad::custom_vjp([](In v) { return std::pair(v, v); },
                     [&](In v, In seed) { return v * apply(seed); });
  EXPECT_TENSOR(ad::grad(withRule)(x), 2.5, 1e-9);
}

TEST(Pullbacks, KeepHistoriesAndTangents) {
  Tensor w = tensor(2.0).requires_grad_();
  auto [y, pullback] = ad::vjp([&](In x) { return exp(w * x); }, tensor(0.5));
  EXPECT_TENSOR(y, M_E);
  pullback(tensor(1.0)).backward();
  EXPECT_TENSOR(w.grad(), 2 * M_E);

  Tensor dual = ad::make_dual(tensor(2.0), tensor(1.0), /*level=*/0);
  EXPECT_TENSOR(ad::unpack_dual(pulled(cube)(dual), /*level=*/0).tangent, 12);
}

TEST(Pullbacks, KeepRulesOfFunctionsThatShareAProgram) {
  auto withSlope = [](int slope) -> Function {
    return ad::custom_jvp([](In x) { return x * x; },
                          [=](In, In dx) { return slope * dx; });
  };
  auto [a, pullA] = ad::vjp(withSlope(3), tensor(1.0));
  auto [b, pullB] = ad::vjp(
      [&](In x) { return withSlope(5)(x) + withSlope(7)(x); }, tensor(2.0));
  EXPECT_TENSOR(pullA(b) + pullB(a), (3 * 8) + 12);
}

TEST(Pullbacks, GiveSparseGradients) {
  auto f = [](In table, In ids) {
    return square(embedding(table, ids, {.sparse = true})).sum();
  };
  auto [y, pullback] = ad::vjp(f, ad::ones({1000, 2}), tensor({7, 2, 7}));
  EXPECT_TENSOR(y, 6);
  Tensor gradient = std::get<0>(pullback(tensor(1.0)));
  EXPECT_TENSOR(gradient.indices(), {2, 7});
  EXPECT_TENSOR(gradient.values(), {{2, 2}, {4, 4}});
}

TEST(Pullbacks, OfAFunctionThatIsCompiledInSegments) {
  constexpr int steps = 4200;
  auto step = [](In v) { return sin(v) + v; };
  auto unrolled = [&](Tensor v) {
    for (int i = 0; i < steps; ++i)
      v = step(v) * tensor(0.5);
    return v;
  };
  auto looped = [&](In v) {
    return ad::for_loop(0, steps, [&](In, In v) { return step(v) * 0.5; }, v);
  };
  EXPECT_TENSOR(pulled(unrolled)(tensor(0.3)), reverse(looped)(tensor(0.3)));
}

TEST(Pullbacks, NameTheLineThatFails) {
  Tensor x = tensor({1.0, 2.0}), i = tensor({2}) * 1;
  // The two functions have one structure, and so share their code.
  EXPECT_MISUSE(ad::vjp([&](In v) { return v[i]; }, x).first.item(), "range");
  EXPECT_MISUSE(ad::vjp([&](In v) { return v[i]; }, x).first.item(), "range");
}

TEST(Pullbacks, LeaveTheResultIfTheyFail) {
  auto notLinear = ad::custom_jvp(cube, [](In, In dx) { return dx * dx; });
  auto [y, pullback] = ad::vjp(notLinear, tensor(2.0));
  EXPECT_TENSOR(y, 8);
  EXPECT_ERROR(pullback(y).item(), "not linear");
}
