// Misuse throws at the call that made it.

#include "Testing.h"
#include "tensorad/Runtime/Runtime.h"

// An error is expected at the line of its statement, so each stays on one.
// clang-format off

TEST(Misuse, Shapes) {
  Tensor x = ad::ones({2, 3}), v = ad::ones(4);
  EXPECT_MISUSE(x + v, "add", "[2, 3]", "[4]");
  EXPECT_MISUSE(matmul(x, x), "matmul", "[2, 3], [2, 3]");
  EXPECT_MISUSE(x.reshape({4, -1}), "reshape", "[4, -1]", "[2, 3]");
  EXPECT_MISUSE(x.sum(2), "sum", "axis 2", "[2, 3]");
  EXPECT_MISUSE(ad::cat({x, v}), "concatenate", "[2, 3]", "[4]");
  EXPECT_MISUSE(ad::einsum("ij,j", x, v), "einsum", "[2, 3], [4]");
  EXPECT_MISUSE(conv1d(x, ad::ones({1, 3, 1})), "conv1d", "[1, 3, 1]");
  EXPECT_MISUSE(layer_norm(x, v), "layer_norm", "[2, 3]", "[4]");
  EXPECT_MISUSE(cross_entropy(x, tensor({0})), "cross_entropy", "[2, 3]");
  EXPECT_MISUSE(x[0].add_(x), "add_", "[2, 3]", "[3]");
  EXPECT_MISUSE(x.item(), "item", "[2, 3]");
  EXPECT_MISUSE(tensor({{1, 2}, {3}}), "rows differ");
  EXPECT_MISUSE(ad::zeros({2, -1}), "negative size");
  EXPECT_MISUSE(ad::zeros(0).max(), "no elements");
}

TEST(Misuse, Types) {
  Tensor n = tensor({1, 2});
  EXPECT_MISUSE(n.mul_(0.5), "mul_", "float64", "int64");
  EXPECT_MISUSE(n.requires_grad_(), "floating-point");
  EXPECT_MISUSE(n * 0.5 & n, "bitwise_and", "float64");
  EXPECT_MISUSE(Tensor() + 1, "add", "undefined");
  EXPECT_MISUSE(pow(n, Tensor()), "pow", "undefined");
  EXPECT_MISUSE(Tensor()[0], "index", "undefined");
  EXPECT_MISUSE(ad::load("no such file.npy"), "load", "no such file.npy");
}

TEST(Misuse, Positions) {
  Tensor x = ad::ones({2, 3});
  EXPECT_MISUSE(x[2], "index 2", "out of range", "[2, 3]");
  EXPECT_MISUSE(x[0][0][0], "too many");
  EXPECT_MISUSE(x[tensor({0, -3})], "index -3", "out of range");
  EXPECT_MISUSE(x[tensor({0.5})], "integer");
  EXPECT_MISUSE(cross_entropy(x, tensor({0, -1})), "class -1", "out of range");
  for (int position : {-3, 2}) {
    EXPECT_MISUSE(ad::jit([&](In i) { return x[i]; })(tensor({position})), "out of range");
    EXPECT_MISUSE(ad::jit([&](In i) { return x[i]; })(position), "out of range");
  }
}

TEST(Misuse, ReadingATracedValue) {
  Tensor x = ad::ones(2);
  EXPECT_MISUSE(ad::jit([](In y) { return y * y.sum().item(); })(x), "item", "inside jit");
  EXPECT_MISUSE(ad::vmap([](In y) { return y > 0 ? y : -y; })(x), "inside vmap");
  EXPECT_MISUSE(ad::vmap(ad::grad([](In y) { return y * y.item(); }))(x), "inside vmap");
  EXPECT_MISUSE(ad::jit([](In y) { Tensor z = y * 2; z[z > 0] = 0; return z; })(x), "traced", "masked_fill_");
  EXPECT_TENSOR(x + 1, {2, 2});
}

TEST(Misuse, Escaping) {
  Tensor leaked, total = ad::zeros({});
  auto leak = [&](In x) { return leaked = x * 2; };
  ad::grad(leak)(1.0);
  EXPECT_MISUSE(leaked + 1, "add", "escaped its level", "grad");
  ad::vmap(leak)(ad::ones(2));
  EXPECT_MISUSE(leaked.item(), "escaped its level", "vmap");
  ad::jit(leak)(1.0);
  EXPECT_MISUSE(leaked.view(1), "escaped its level", "jit");
  EXPECT_MISUSE(ad::vmap([&](In x) { return total.add_(x); })(ad::ones(2)), "escaped its level");
  EXPECT_MISUSE(ad::for_loop(0, 2, [&](In, In x) { return x + total.add_(1); }, 0.0), "traced once");
  EXPECT_MISUSE(ad::vmap([](In x) { return ad::make_dual(x, x); })(ad::ones(2)), "escaped its level");
  EXPECT_TENSOR(total, 0);
}

TEST(Misuse, Writing) {
  Tensor leaf = ad::ones(2).requires_grad_(), x = ad::ones(2);
  EXPECT_MISUSE(leaf.add_(1), "add_", "a leaf float64[2]");
  EXPECT_MISUSE(leaf[0] = 1, "a view of a leaf");
  EXPECT_MISUSE(ad::sin_out(leaf, x), "sin_out", "a leaf");
  EXPECT_MISUSE(x.expand({3, 2}).mul_(2), "mul_", "broadcast view", "[3, 2]");
  EXPECT_TENSOR(leaf + x, {2, 2});
}

TEST(Misuse, CapturingInACustomFunction) {
  auto scaled = [](In w) {
    return ad::custom_jvp([&](In x) { return w * x; }, [](In, In dx) { return dx; })(1.0);
  };
  EXPECT_ERROR(ad::grad(scaled)(2.0), "ErrorsTest.cpp", "custom_jvp", "captures");
  EXPECT_ERROR(ad::grad(ad::jit(scaled))(2.0), "captures");
  EXPECT_ERROR(scaled(tensor(2.0).requires_grad_()), "captures");
  EXPECT_ERROR(scaled(ad::make_dual(tensor(2.0), tensor(1.0))), "captures");
  EXPECT_TENSOR(ad::jit(scaled)(2.0), 2);
  auto detached = [](In w) {
    return ad::custom_jvp([&](In x) { return w.detach() * x; }, [](In, In dx) { return dx; })(w);
  };
  EXPECT_TENSOR(ad::grad(detached)(2.0), 1);
}

TEST(Misuse, Transformations) {
  Tensor x = ad::ones(2);
  auto same = [](In y) { return y; };
  auto sum = [](In y) { return y.sum(); };
  EXPECT_MISUSE(ad::grad(same)(x), "grad", "scalar", "float64[2]");
  EXPECT_MISUSE(ad::grad(sum)(tensor(1)), "grad", "int64");
  EXPECT_MISUSE(ad::jvp(same, x, ad::ones(3)), "jvp", "float64[3]", "float64[2]");
  EXPECT_MISUSE(ad::vmap(ad::add)(x, ad::ones(3)), "vmap", "[2]", "[3]");
  EXPECT_MISUSE(ad::cond(true, same, sum, x), "cond", "float64[]", "float64[2]");
  EXPECT_MISUSE(ad::for_loop(0, 3, tensor(0), ad::add, x), "for_loop", "step must not be zero");
  EXPECT_MISUSE(ad::jit([&](In step) { return ad::for_loop(0, 3, step, ad::add, x); })(0), "for_loop", "step must not be zero");
  EXPECT_MISUSE(ad::vmap([&](In step) { return ad::for_loop(0, 3, step, ad::add, x); })(tensor({1, 0})).eval(), "step must not be zero");
  EXPECT_MISUSE(ad::while_loop(sum, sum, x), "while_loop", "float64[]", "float64[2]");
  EXPECT_MISUSE(ad::vmap([](In y) { return y + ad::randn({}); })(x), "randn", "vmap");
  EXPECT_MISUSE(x.sum().backward(), "does not require a gradient");
  EXPECT_MISUSE(x.clone().requires_grad_().backward(), "not a scalar");
}

TEST(Misuse, HiddenTensors) {
  struct Hidden {
    Hidden() : weight(ad::ones({})) {}
    Tensor weight;
  };
  auto f = [](const std::pair<Tensor, Hidden> &both) { return both.first * both.second.weight; };
  EXPECT_MISUSE(ad::grad(f)(std::pair(tensor(1.0), Hidden())), "fields()");
}

TEST(Misuse, SizesThatOverflow) {
  constexpr int64_t large = int64_t{1} << 59, most = INT64_MAX;
  Tensor v = ad::ones(2), column = ad::ones({large, 1}), image = ad::ones({1, 1, 4});
  EXPECT_MISUSE(ad::zeros({large, large}), "zeros", "too large");
  EXPECT_MISUSE(column + column.T(), "add", "too large");
  EXPECT_MISUSE(matmul(column, column.T()), "matmul", "too large");
  EXPECT_MISUSE(ad::cat(std::vector<Tensor>(32, column)), "concatenate", "too large");
  EXPECT_MISUSE(pad(v, {most, most}), "pad", "too large");
  EXPECT_MISUSE(pad(v, {-most, -most}), "pad", "too large");
  EXPECT_MISUSE(v.tile(most), "tile", "too large");
  EXPECT_MISUSE(diag(v, -most - 1), "diag", "too large");
  EXPECT_MISUSE(conv1d(image, image, {.dilation = most}), "conv1d", "does not fit");
  EXPECT_MISUSE(ad::vmap([&](In x) { return (x * column).cumsum()[-1]; })(ad::ones(32)).eval(), "too large");
}

/// 256 TiB of f64, which no process can have.
constexpr int64_t tooMany = int64_t{1} << 45;

TEST(Failure, LeaksNoBuffer) {
  Tensor x = ad::rand(100'000, 0), leaf = ad::rand(4, 0).requires_grad_();
  auto pick = ad::jit([](In x, In ids) { return x.cumsum()[ids]; });
  auto sumTo = [](In x, int stop) { return ad::for_loop(0, stop, [&](In i, In sum) { return sum + x[i]; }, 0.0); };
  auto failEachWay = [&] {
    EXPECT_MISUSE(x + ad::ones(3), "do not broadcast");
    EXPECT_ERROR(pick(x, tensor({100'000})), "out of range");
    EXPECT_ERROR(sumTo(leaf, 5).backward(), "out of range");
    EXPECT_MISUSE(ad::zeros(tooMany).eval(), "out of memory");
    EXPECT_MISUSE(ad::zeros(tooMany).to_vector(), "out of memory");
    EXPECT_MISUSE(ad::randn(tooMany), "out of memory");
    EXPECT_MISUSE(ad::randperm(tooMany), "out of memory");
    EXPECT_MISUSE((x.cumsum()[-1] * ad::ones(tooMany)).eval(), "out of memory");
  };
  failEachWay();
  size_t before = tensorad_pool_usage().used;
  failEachWay();
  EXPECT_EQ(tensorad_pool_usage().used, before);
  EXPECT_FALSE(leaf.grad().defined());
  EXPECT_TENSOR(pick(x, tensor({0}))[0], x[0]);
}

TEST(Failure, ChangesNoPendingTensor) {
  // Nothing else holds the operand, so the sum could take its memory.
  auto makePending = [] { Tensor ones = ad::ones(100'000).eval(); return ones + 1; };
  Tensor y = makePending();
  EXPECT_ERROR(ad::for_loop(0, 100'001, [&](In i, In sum) { return sum + y[i]; }, 0.0).eval(), "out of range");
  EXPECT_TENSOR(y[0], 2);
  y = makePending();
  EXPECT_ERROR((1 % (y.sum() < 0).to(ad::i64)).eval(), "divided by zero");
  EXPECT_TENSOR(y[0], 2);
  y = makePending();
  EXPECT_ERROR((y.sum() * ad::ones(tooMany)).eval(), "out of memory");
  EXPECT_MISUSE(y.eval(), "reused by a program that failed", "out of memory");
}
