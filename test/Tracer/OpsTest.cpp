// The values of operations, and their derivatives against differences.

#include "Testing.h"

#include <numbers>

static Tensor matrix() { return tensor({{1.0, 5.0, 3.0}, {4.0, 2.0, 6.0}}); }

TEST(Types, PromoteAsInPyTorch) {
  Tensor integers = ad::ones(2, ad::i32), singles = ad::ones(2, ad::f32);
  EXPECT_EQ((integers + 1).dtype(), ad::i32);
  EXPECT_EQ((integers + tensor(1)).dtype(), ad::i32);
  EXPECT_EQ((integers * 0.5).dtype(), ad::f64);
  EXPECT_EQ((integers / integers).dtype(), ad::f64);
  EXPECT_EQ((singles * 0.5).dtype(), ad::f32);
  EXPECT_EQ((singles + tensor(1.0)).dtype(), ad::f32);
  EXPECT_EQ((singles + ad::ones(2, ad::i64)).dtype(), ad::f32);
  EXPECT_EQ((ad::ones(2, ad::f16) + ad::ones(2, ad::bf16)).dtype(), ad::f32);
  EXPECT_EQ((singles > 0).sum().dtype(), ad::i64);
}

TEST(Types, EachComputes) {
  for (ad::DType dtype : {ad::i32, ad::i64, ad::f16, ad::bf16, ad::f32}) {
    Tensor x = tensor({{1, 2}, {3, 4}}, dtype),
           y = matmul(x, x) - x.amax(0) * 2;
    EXPECT_EQ(y.dtype(), dtype);
    EXPECT_TENSOR(y, {{1, 2}, {9, 14}});
  }
  for (ad::DType dtype : {ad::f16, ad::bf16}) {
    EXPECT_TENSOR(ad::ones(4096, dtype).sum(), 4096);
    EXPECT_TENSOR(ad::grad(ad::tanh)(tensor(0.5, dtype)), 0.7864, 1e-2);
  }
}

TEST(Print, FollowsPyTorch) {
  EXPECT_EQ(to_string(matrix()),
            "tensor([[1., 5., 3.],\n        [4., 2., 6.]])");
  EXPECT_EQ(to_string(tensor({0.5F, -12.25F})),
            "tensor([  0.5000, -12.2500], dtype=float32)");
  EXPECT_EQ(to_string(tensor({1e-5, 1.0, NAN})),
            "tensor([1.0000e-05, 1.0000e+00,        nan])");
  EXPECT_EQ(to_string(tensor({true, false})), "tensor([ True, False])");
  EXPECT_EQ(to_string(ad::arange(2000)),
            "tensor([   0,    1,    2,  ..., 1997, 1998, 1999])");
  EXPECT_EQ(to_string(ad::zeros({2, 0})), "tensor([], size=(2, 0))");
  EXPECT_EQ(to_string(ad::ones(1).requires_grad_()),
            "tensor([1.], requires_grad=True)");
}

TEST(Random, DependsOnItsSeedAlone) {
  ad::manual_seed(7);
  Tensor first = ad::randn(4), second = ad::randn(4);
  ad::Generator generator(7);
  EXPECT_TENSOR(ad::randn(4, generator), first);
  EXPECT_TENSOR(ad::randn(4, generator), second);
  EXPECT_NE(first.to_vector(), second.to_vector());
  Tensor normal = ad::randn(100'000, 1), uniform = ad::rand(100'000, 1);
  EXPECT_TENSOR(
      ad::stack({normal.mean(), normal.var(), uniform.mean(), uniform.var()}),
      {0, 1, 0.5, 1.0 / 12}, 1e-2);
  Tensor filled = ad::empty({2, 100'000});
  filled[0].uniform_(2, 4);
  filled[1].normal_(-1, 0.5);
  EXPECT_TENSOR(ad::cat({filled.mean(1), filled.var(1)}),
                {3, -1, 1.0 / 3, 0.25}, 1e-2);
  EXPECT_TENSOR(one_hot(ad::randperm(5, 3)).sum(0), ad::ones(5));
  EXPECT_TENSOR(dropout(ad::ones(100'000), 0.25).mean(), 1, 1e-2);
}

TEST(Elementwise, AgreesWithTheCLibrary) {
  struct Row {
    Tensor (*ours)(ad::Operand);
    double (*theirs)(double);
  };
  std::vector<Row> rows = {
      {ad::sqrt, sqrt},
      {ad::cbrt, cbrt},
      {ad::exp, exp},
      {ad::exp2, exp2},
      {ad::expm1, expm1},
      {ad::log, log},
      {ad::log2, log2},
      {ad::log10, log10},
      {ad::log1p, log1p},
      {ad::erf, erf},
      {ad::erfc, erfc},
      {ad::sin, sin},
      {ad::cos, cos},
      {ad::tan, tan},
      {ad::asin, asin},
      {ad::acos, acos},
      {ad::atan, atan},
      {ad::sinh, sinh},
      {ad::cosh, cosh},
      {ad::tanh, tanh},
      {ad::asinh, asinh},
      {ad::atanh, atanh},
      {ad::floor, floor},
      {ad::ceil, ceil},
      {ad::sigmoid, [](double x) { return 1 / (1 + exp(-x)); }},
      {ad::softplus, [](double x) { return log1p(exp(x)); }},
      {ad::silu, [](double x) { return x / (1 + exp(-x)); }},
      {ad::mish, [](double x) { return x * tanh(log1p(exp(x))); }},
      {ad::gelu,
       [](double x) { return x * erfc(-x / std::numbers::sqrt2) / 2; }},
      {ad::logit, [](double x) { return log(x / (1 - x)); }},
      {ad::sinc, [](double x) {
         return sin(std::numbers::pi * x) / std::numbers::pi / x;
       }}};
  constexpr double point = 0.3, step = 1e-6;
  std::vector<double> values, slopes;
  for (const Row &row : rows) {
    values.push_back(row.theirs(point));
    slopes.push_back((row.theirs(point + step) - row.theirs(point - step)) /
                     (2 * step));
  }
  Function all = [&](In x) {
    std::vector<Tensor> each;
    each.reserve(rows.size());
    for (const Row &row : rows)
      each.push_back(row.ours(x));
    return ad::stack(each);
  };
  EXPECT_TENSOR(all(tensor(point)), values);
  EXPECT_TENSOR(forward(all)(tensor(point)), slopes, 1e-8);
}

TEST(Elementwise, DividesAsPython) {
  for (ad::DType dtype : {ad::i64, ad::f64}) {
    Tensor a = tensor({7, -7, 7, -6}, dtype), b = tensor({2, 2, -2, 3}, dtype);
    EXPECT_TENSOR(ad::stack({floor_divide(a, b), a % b, fmod(a, b), sign(a),
                             pow(b, abs(a))}),
                  {{3, -4, -4, -2},
                   {1, 1, -1, 0},
                   {1, -1, 1, 0},
                   {1, -1, 1, -1},
                   {128, 128, -128, 729}});
  }
  EXPECT_ERROR((tensor(1) % 0).item(), "divided by zero");
}

TEST(Elementwise, ComparesAndSelects) {
  Tensor x = tensor({-inf, -0.5, 2.5, NAN});
  EXPECT_TENSOR(ad::stack({isfinite(x), isnan(x), !(x < 0) && (x < 3),
                           signbit(x) || isinf(x)}),
                {{0, 1, 1, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}, {1, 1, 0, 0}});
  EXPECT_TENSOR(
      ad::stack({clamp(x, -1, 1), round(x), fmax(x, 0), relu(x), hypot(x, 0)}),
      {{-1, -0.5, 1, NAN},
       {-inf, 0, 2, NAN},
       {0, 0, 2.5, 0},
       {0, 0, 2.5, NAN},
       {inf, 0.5, 2.5, NAN}});
  Tensor n = tensor({6, -6});
  EXPECT_TENSOR(ad::stack({n & 3, ~n, left_shift(n, 1), right_shift(n, 70)}),
                {{2, 2}, {-7, 5}, {12, -12}, {0, -1}});
  EXPECT_TRUE(allclose(tensor(1.0), 1 + 1e-9));
  EXPECT_FALSE(equal(n, -n));
}

TEST(Reduce, TakesAxes) {
  Tensor x = matrix();
  EXPECT_TENSOR(x.sum(), 21);
  EXPECT_TENSOR(sum(x, -1, ad::keepdims), {{9}, {12}});
  EXPECT_TENSOR(x.mean({.axis = {0, 1}, .keepdims = true}), {{3.5}});
  EXPECT_TENSOR(ad::stack({x.prod(0), x.min(0), x.var(0), x.argmax(0),
                           x.norm(1, 0), (x > 2).all(0)}),
                {{4, 10, 18},
                 {1, 2, 3},
                 {2.25, 2.25, 2.25},
                 {1, 0, 1},
                 {5, 7, 9},
                 {0, 0, 1}});
  EXPECT_TENSOR(x.argmax(), 5);
  EXPECT_TENSOR(tensor({1.0, NAN, 0.0, NAN}).argmin(), 1);
  EXPECT_TENSOR(x.cumsum(1), {{1, 6, 9}, {4, 6, 12}});
  EXPECT_TENSOR(x.cumprod(0), {{1, 5, 3}, {4, 10, 18}});
  EXPECT_TENSOR(ad::zeros({0, 2}).sum(0), {0, 0});
  EXPECT_TRUE(differentiates(
      [](In x) { return x.cumsum(1) * x.std(0) + x.cumprod(1); }, x));
}

TEST(Contract, MultipliesMatrices) {
  Tensor x = matrix(), v = tensor({1.0, 0.0, -1.0});
  EXPECT_TENSOR(matmul(x, x.T()), {{35, 32}, {32, 56}});
  EXPECT_TENSOR(
      ad::stack({matmul(x, v), matmul(v, x.T()), linear(v, x, ad::zeros(2))}),
      ad::full({3, 2}, -2.0));
  Tensor a = ad::randn({2, 1, 3, 4}, 0), b = ad::randn({5, 4, 2}, 1);
  EXPECT_TENSOR(matmul(a, b), (a.unsqueeze(-1) * b.unsqueeze(1)).sum(-2));
  EXPECT_TRUE(differentiates([&](In a) { return matmul(a, b); }, a));
}

TEST(Contract, FollowsSubscripts) {
  Tensor x = matrix(), square = ad::randn({3, 3}, 0);
  EXPECT_TENSOR(ad::einsum("ji", x), x.T());
  EXPECT_TENSOR(ad::einsum("ii", square), square.trace());
  EXPECT_TENSOR(ad::einsum("...j,...j->...", x, x[0]), {35, 32});
  EXPECT_TENSOR(ad::einsum("ij,kl,jk->il", x, x.T(), square),
                matmul(matmul(x, square), x.T()));
  EXPECT_TRUE(differentiates(
      [](In m) { return ad::einsum("ii,ij->j", m, m) * m.diagonal(); },
      square));
}

TEST(Window, Convolves) {
  Tensor x = ad::arange(9.0).reshape({1, 1, 3, 3}),
         ones = ad::ones({1, 1, 2, 2});
  EXPECT_TENSOR(conv2d(x, ones, tensor({1.0}))[0][0], {{9, 13}, {21, 25}});
  EXPECT_TENSOR(conv2d(x, ones, {.stride = 2, .padding = 1})[0][0],
                {{0, 3}, {9, 24}});
  Tensor weight = tensor({{{1.0, 1.0}}, {{1.0, -1.0}}});
  EXPECT_TENSOR(conv1d(matrix(), weight, {.dilation = 2, .groups = 2}),
                {{4}, {-2}});
  Tensor images = ad::randn({2, 4, 5, 6}, 0),
         filters = ad::randn({6, 2, 3, 2}, 1);
  ad::ConvOptions options{.stride = {2, 1}, .padding = 1, .groups = 2};
  EXPECT_TRUE(differentiates([&](In x) { return conv2d(x, filters, options); },
                             images));
  EXPECT_TRUE(differentiates([&](In w) { return conv2d(images, w, options); },
                             filters));
}

TEST(Window, Pools) {
  Tensor x = -ad::arange(16.0).reshape({1, 4, 4});
  EXPECT_TENSOR(max_pool2d(x, 2)[0], {{0, -2}, {-8, -10}});
  EXPECT_TENSOR(max_pool2d(x, 3, 2, 1)[0], {{0, -1}, {-4, -5}});
  EXPECT_TENSOR(avg_pool1d(matrix(), 2, 1), {{3, 4}, {3, 4}});
  EXPECT_TRUE(differentiates(
      [](In x) { return max_pool2d(x, 3, 2, 1) * avg_pool2d(x, 2); },
      ad::randn({2, 2, 4, 4}, 0)));
}

TEST(Rearrange, JoinsPadsAndRepeats) {
  Tensor v = tensor({1, 2, 3});
  EXPECT_TENSOR(
      ad::cat({v.flip(), v.roll(1), v.tile(2), v.repeat_interleave(2)}),
      {3, 2, 1, 3, 1, 2, 1, 2, 3, 1, 2, 3, 1, 1, 2, 2, 3, 3});
  EXPECT_TENSOR(ad::stack({pad(v, {2, 1}, 9), pad(v, {2, 1}, "reflect"),
                           pad(v, {2, 1}, "edge"), pad(v, {2, 1}, "wrap")}),
                {{9, 9, 1, 2, 3, 9},
                 {3, 2, 1, 2, 3, 2},
                 {1, 1, 1, 2, 3, 3},
                 {2, 3, 1, 2, 3, 1}});
  EXPECT_TENSOR(pad(matrix(), {{1, 0}, {0, -2}}), {{0}, {1}, {4}});
  EXPECT_TENSOR(matrix().triu(1) + ad::eye(2, 3), {{1, 5, 3}, {0, 1, 6}});
  EXPECT_TENSOR(diag(v[Slice(1)], -1), {{0, 0, 0}, {2, 0, 0}, {0, 3, 0}});
  EXPECT_TENSOR(matrix().chunk(2, 1)[1], {{3}, {6}});
  Function mixed = [](In x) {
    return ad::cat({pad(x, {1, 0}).T(), x.flip(0).reshape({3, 2})})
        .tile({1, 2});
  };
  EXPECT_TRUE(differentiates(mixed, matrix()));
}

TEST(Rearrange, GathersAndScatters) {
  Tensor x = matrix(), index = tensor({{2, 2}, {0, 1}});
  EXPECT_TENSOR(x.gather(1, index), {{3, 3}, {4, 2}});
  EXPECT_TENSOR(take_along_axis(x, tensor({{-1}}), 1), {{3}, {6}});
  EXPECT_TENSOR(x.index_select(1, tensor({1})), {{5}, {2}});
  EXPECT_TENSOR(x.scatter_add(1, index, x), {{1, 5, 9}, {8, 4, 6}});
  EXPECT_TENSOR(x.scatter(1, index, -x), {{1, 5, -5}, {-4, -2, 6}});
  EXPECT_TENSOR(x.index_add(0, tensor({1, 1}), x), {{1, 5, 3}, {9, 9, 15}});
  EXPECT_TRUE(differentiates(
      [&](In x) { return x.scatter_add(1, index, square(x.gather(1, index))); },
      x));
}

TEST(Network, Normalizes) {
  Tensor x = matrix(), weights = exp(x) / exp(x).sum(1, true);
  EXPECT_TENSOR(softmax(x + 1000), weights);
  EXPECT_TENSOR(log_softmax(x - 1000, 1), log(weights));
  EXPECT_TENSOR(layer_norm(x, 3, x[0], x[1], 0),
                (x - x.mean(1, true)) / x.std(1, true) * x[0] + x[1]);
  EXPECT_TRUE(
      differentiates([](In x) { return softmax(layer_norm(gelu(x))); }, x));
}

TEST(Network, MeasuresLosses) {
  Tensor x = matrix(), logs = log_softmax(x), classes = tensor({2, 0});
  Tensor mean = -(logs(0, 2) + logs(1, 0)) / 2;
  EXPECT_TENSOR(cross_entropy(x, classes), mean);
  EXPECT_TENSOR(cross_entropy(x, one_hot(classes).to(ad::f64)), mean);
  EXPECT_TENSOR(cross_entropy(x, tensor({-100, 0})), -logs(1, 0));
  EXPECT_TENSOR(cross_entropy(x, classes, {.label_smoothing = 0.5}),
                (mean - logs.mean()) / 2);
  EXPECT_TENSOR(mse_loss(x, x + 2, "sum"), 24);
  EXPECT_TENSOR(binary_cross_entropy_with_logits(tensor({-900.0, 0.0}),
                                                 ad::ones(2), "none"),
                {900, std::numbers::ln2});
}
