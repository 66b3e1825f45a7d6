// Derivatives at the points where frameworks have had bugs.

#include "Testing.h"

static Tensor gradientOfSum(const Function &f, const ad::Literal &x) {
  return ad::grad([&](In x) { return f(x).sum(); })(tensor(x, ad::f64));
}

static Tensor second(const Function &f, double x) {
  return reverse(reverse(f))(tensor(x));
}

TEST(Edge, PowerOfZero) {
  EXPECT_TENSOR(
      gradientOfSum([](In p) { return pow(tensor({0.0, 3.0}), p); }, {2, 2}),
      {0.0, 9 * std::log(3)});
  EXPECT_TENSOR(second([](In p) { return pow(0.0, p); }, 3), 0);
}

TEST(Edge, NormAtZero) {
  EXPECT_TENSOR(gradientOfSum([](In x) { return norm(x); }, {0, 0}), {0, 0});
  EXPECT_TENSOR(gradientOfSum([](In x) { return square(norm(x)); }, {0, 0}),
                {0, 0});
}

TEST(Edge, Masks) {
  Function root = [](In x) { return where(x > 0, sqrt(x), 0); };
  EXPECT_TENSOR(gradientOfSum(root, {-9, 16}), {0, 0.125});
  EXPECT_TENSOR(forward(root)(tensor({-9.0, 16.0})), {0, 0.125});
  EXPECT_TENSOR(
      gradientOfSum([](In x) { return where(x < 5, exp(x), 3 * x); }, {0, 900}),
      {1, 3});
  EXPECT_TENSOR(gradientOfSum([](In x) { return log(x)[1]; }, {0, 8}),
                {0, 0.125});
  ad::set_strong_zeros(ad::StrongZeros::Off);
  EXPECT_TENSOR(gradientOfSum(root, {-9, 16}), {NAN, 0.125});
  ad::set_strong_zeros(ad::StrongZeros::On);
}

TEST(Edge, LogSumExp) {
  EXPECT_TENSOR(
      gradientOfSum([](In x) { return logsumexp(x); }, {-inf, 0, std::log(3)}),
      {0, 0.25, 0.75});
  Function nested = [](In x) {
    return logsumexp(ad::stack({logsumexp(x[Slice(0, 2)]), x[2]}));
  };
  EXPECT_TENSOR(gradientOfSum(nested, {-inf, -inf, 6}), {0, 0, 1});
}

TEST(Edge, SoftFunctions) {
  EXPECT_TENSOR(second([](In x) { return logaddexp(x, 0); }, -950), 0);
  EXPECT_TENSOR(reverse(ad::softplus)(tensor(850.0)), 1);
  EXPECT_TENSOR(second(ad::softplus, 850), 0);
  EXPECT_TENSOR(reverse(ad::log_sigmoid)(tensor(0.0)), 0.5);
  EXPECT_TENSOR(second(ad::log_sigmoid, 0), -0.25);
  EXPECT_TENSOR(second(ad::sigmoid, -900), 0);
  Function loss = [](In x) { return cross_entropy(x, tensor({1})); };
  EXPECT_TENSOR(gradientOfSum(loss, {{-inf, 0, 900}}), {{0, -1, 1}});
}

TEST(Edge, ProductsWithZeros) {
  Function product = [](In x) { return prod(x); };
  EXPECT_TENSOR(gradientOfSum(product, {5, 0, -3}), {0, -15, 0});
  EXPECT_TENSOR(gradientOfSum(product, {0, 7, 0}), {0, 0, 0});
  Function running = [](In t) {
    return cumprod(ad::stack({t, t + 3, t + 5})).sum();
  };
  EXPECT_TENSOR(forward(forward(running))(tensor(0.0)), 18);
}

TEST(Edge, TiesAndKinks) {
  Function most = [](In x) { return x.max(); };
  EXPECT_TENSOR(gradientOfSum(most, {4, -1, 4}), {0.5, 0, 0.5});
  EXPECT_TENSOR(ad::jacfwd(most)(tensor({4.0, -1.0, 4.0})), {0.5, 0, 0.5});
  EXPECT_TENSOR(gradientOfSum(ad::abs, 0), 0);
  EXPECT_TENSOR(gradientOfSum(ad::relu, 0), 0);
  Function angle = [](In x) { return atan2(x[0], x[1]); };
  EXPECT_TENSOR(gradientOfSum(angle, {0, 0}), {0, 0});
  EXPECT_TENSOR(forward(ad::abs)(tensor(0.0)), 0);
  EXPECT_TENSOR(forward(ad::relu)(tensor(0.0)), 0);
  EXPECT_TENSOR(ad::jacfwd(angle)(ad::zeros(2)), {0, 0});
}

TEST(Edge, PerturbationsAreNotConfused) {
  for (auto outer : {forward, reverse}) {
    for (auto inner : {forward, reverse}) {
      Function f = [&](In x) {
        return x * inner([&](In y) { return x * y * y; })(x);
      };
      EXPECT_TENSOR(outer(f)(tensor(3.0)), 54);
    }
  }
}

TEST(Edge, CustomJvp) {
  Function c = ad::custom_jvp(cube, [](In x, In dx) { return 3 * x * x * dx; });
  EXPECT_TENSOR(forward(forward(c))(tensor(5.0)), 30);
  Function straight = ad::custom_jvp([](In x) { return round(x); },
                                     [](In, In dx) { return dx; });
  EXPECT_TENSOR(second([&](In x) { return square(straight(x)); }, 1.3), 2);
}

TEST(Edge, CustomVjp) {
  Function c = ad::custom_vjp(
      cube, [](In x) { return std::pair(cube(x), 3 * x * x); },
      [](In slope, In cotangent) { return slope * cotangent; });
  EXPECT_TENSOR(second([&](In x) { return x * c(x); }, 2), 48);
  EXPECT_TENSOR(forward(c)(tensor(2.0)), 12);
}

TEST(Edge, Loops) {
  Function growth = [](In x) {
    return ad::while_loop([](In v) { return v < 50; },
                          [&](In v) { return v * x; }, x);
  };
  EXPECT_TENSOR(reverse(growth)(tensor(3.0)), 108);
  auto slope = ad::jit(ad::grad([](In x, In low, In high, In step) {
    return ad::for_loop(
        low, high, step, [&](In i, In v) { return v * x + i; }, x);
  }));
  EXPECT_TENSOR(slope(2.0, 2, 10, 3), 45);
  EXPECT_TENSOR(slope(2.0, 6, 2, 1), 1);
}

TEST(Edge, EmptyTensors) {
  EXPECT_TENSOR(
      gradientOfSum([](In x) { return x * ad::ones({3, 0}); }, {{1}, {2}, {3}}),
      {{0}, {0}, {0}});
  auto [ofA, ofB] = ad::grad<0, 1>([](In a, In b) {
    return matmul(a, b).sum();
  })(ad::ones({3, 2}), ad::ones({2, 0}));
  EXPECT_TENSOR(ofA, ad::zeros({3, 2}));
  EXPECT_TENSOR(ofB, ad::zeros({2, 0}));
}

TEST(Edge, BatchOfUpdates) {
  auto update = [](In x) {
    Tensor y = x.clone();
    y[1] = x[0] * x[1];
    return y;
  };
  Tensor xs = ad::randn({2, 3, 4}, 0);
  std::vector<Tensor> each;
  for (In x : xs.unbind(2))
    each.push_back(update(x));
  EXPECT_TENSOR(ad::vmap(update, 2)(xs), ad::stack(each));
}

TEST(Numbers, KeepTheirValuesBesideNarrowTensors) {
  EXPECT_TENSOR(ad::zeros(1, ad::f16) * 1e5, {0});
  EXPECT_TENSOR(ad::full(1, 0x1p-10, ad::f16) * 0x1p17, {128});
  EXPECT_TENSOR(ad::jit(ad::div)(ad::full(1, 1024, ad::f16), 0x1p17), {0x1p-7});
  EXPECT_EQ((ad::ones(1, ad::bf16) * 3).dtype(), ad::bf16);
  EXPECT_TENSOR(ad::full(1, 0.1, ad::f16) == 0.1, {1});
  Tensor small = tensor({1, 2}, ad::i32);
  EXPECT_TENSOR(small == 4294967297LL, {0, 0});
  EXPECT_TENSOR(ad::jit(ad::lt)(small, 4294967297LL), {1, 1});
  EXPECT_TENSOR(minimum(small, 4294967297LL), {1, 2});
}

TEST(Numbers, AddUpInDoubleAlongACumsum) {
  Tensor totals = tensor({0x1p24F, 1.0F, 1.0F}).cumsum();
  EXPECT_EQ(totals.dtype(), ad::f32);
  EXPECT_EQ(totals[-1].item(), 0x1p24 + 2);
}

TEST(Numbers, HaveDerivativesOfTheDefaultType) {
  ad::set_default_dtype(ad::f32);
  Tensor slope = ad::grad(cube)(3.0), jitted = ad::jit(ad::grad(cube))(3.0);
  Tensor tangent = ad::jvp(cube, 3.0, 1.0).second;
  ad::set_default_dtype(ad::f64);
  for (In each : {slope, jitted, tangent}) {
    EXPECT_EQ(each.dtype(), ad::f32);
    EXPECT_TENSOR(each, 27);
  }
}
