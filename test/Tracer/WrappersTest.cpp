// Wrapper tensors, and sparse gradients.

#include "Testing.h"

using ad::inner_autograd;

TEST(InnerAutograd, HidesTheHistory) {
  Tensor wrapped = inner_autograd(ad::ones(2).requires_grad_());
  EXPECT_FALSE(wrapped.requires_grad());
  EXPECT_TRUE(wrapped.elem().requires_grad());
  EXPECT_MISUSE(wrapped.sum().backward(), "does not require a gradient");
}

TEST(InnerAutograd, RunsBeneathTheWrapper) {
  Tensor x = ad::ones(1).requires_grad_();
  (inner_autograd(x) + inner_autograd(x)).sum().elem().backward();
  EXPECT_TENSOR(x.grad(), {2});
}

TEST(InnerAutograd, MakesEmbeddingsSparse) {
  Tensor table = ad::randn({10, 3}, 0).requires_grad_();
  Tensor ids = tensor({{1, 2, 4, 5}, {4, 3, 2, 9}});
  embedding(inner_autograd(table), ids).sum().elem().backward();
  ASSERT_TRUE(table.grad().is_sparse());
  EXPECT_TENSOR(table.grad().indices(), {1, 2, 3, 4, 5, 9});
  EXPECT_TENSOR(table.grad().values(),
                tensor({{1}, {2}, {1}, {2}, {1}, {1}}).expand({6, 3}));

  table.zero_grad();
  ad::EmbeddingOptions options{.padding_idx = 9, .scale_grad_by_freq = true};
  embedding(inner_autograd(table), ids, options).sum().elem().backward();
  EXPECT_TENSOR(table.grad().indices(), {1, 2, 3, 4, 5});
  EXPECT_TENSOR(table.grad().values(), ad::ones({5, 3}));
}

TEST(InnerAutograd, UnwrapsWhatNeedsNoGradient) {
  Tensor wrapped = inner_autograd(ad::ones({2, 2}).requires_grad_());
  EXPECT_EQ((wrapped > 0).wrapper(), nullptr);
  EXPECT_EQ(wrapped.detach().wrapper(), nullptr);
  Tensor constant = inner_autograd(ad::ones({2, 2}));
  EXPECT_EQ((constant * 2).wrapper(), nullptr);
  EXPECT_NE(embedding(constant, tensor({0})).as<ad::InnerAutograd>(), nullptr);
}

TEST(InnerAutograd, RefusesAnOuterGradient) {
  Tensor x = ad::ones(2).requires_grad_();
  EXPECT_MISUSE(inner_autograd(x) + x, "bad mixup of autograd level");
}

namespace {
struct Logging : ad::Wrapper {
  Tensor dispatch(const ad::Call &call) const override {
    names.push_back(call.name);
    return ad::wrap<Logging>(Wrapper::dispatch(call));
  }
  static inline std::vector<std::string> names;
};

/// Stands for a matrix that is too large to build.
struct Diagonal : ad::Wrapper {
  Shape shape(In elem) const override { return {elem.size(0), elem.size(0)}; }
  Tensor unwrap(In elem) const override { return ad::diag(elem); }
  Tensor dispatch(const ad::Call &call) const override {
    return call.name == "matmul" ? call.operands[0].elem() * call.operands[1]
                                 : Wrapper::dispatch(call);
  }
};

using Construct = Tensor (*)(In, bool);
constexpr Construct constructors[] = {
    [](In x, bool isLeaf) { return ad::wrap<Logging>(x, isLeaf); },
    [](In x, bool isLeaf) { return ad::negative_tensor(x, isLeaf); }};
} // namespace

TEST(Wrapper, SeesEachOperationOnce) {
  Logging::names.clear();
  Tensor x = ad::wrap<Logging>(ad::ones(2));
  x.add_(softmax(2 * x));
  EXPECT_EQ(Logging::names,
            (std::vector<std::string>{"mul", "softmax", "add", "copy_"}));
  EXPECT_EQ(x.physical(), "wrapper(tensor([1.5000, 1.5000]))");
}

TEST(Wrapper, RefusesATensorWithAHistory) {
  Tensor leaf = ad::ones(2).requires_grad_();
  for (Construct construct : constructors) {
    EXPECT_ERROR(construct(leaf, false), "custom function");
    EXPECT_ERROR(construct(leaf * 2, false), "custom function");
    ad::no_grad guard;
    EXPECT_FALSE(construct(leaf, false).requires_grad());
  }
  EXPECT_TRUE(inner_autograd(leaf * 2).elem().requires_grad());
}

TEST(Wrapper, CanBeANewLeaf) {
  Tensor x = tensor({1.0, 2.0}).requires_grad_();
  for (Construct construct : constructors) {
    Tensor leaf = construct(x.detach(), true);
    EXPECT_TRUE(leaf.requires_grad() && leaf.is_leaf());
    (leaf * 3).sum().backward();
    EXPECT_TENSOR(leaf.grad(), {3, 3});
    EXPECT_FALSE(x.grad().defined());
  }
}

TEST(Wrapper, TakesTheRuleOfACustomFunction) {
  for (Construct construct : constructors) {
    auto f = ad::custom_vjp(
        [&](In x) { return std::pair(construct(x, false), std::tuple()); },
        [](std::tuple<>, In cotangent) { return 5 * cotangent; });
    Tensor x = ad::ones(2).requires_grad_(), y = f(x);
    EXPECT_TRUE(y.requires_grad() && (y.as<Logging>() || y.is_neg()));
    y.sum().backward();
    EXPECT_TENSOR(x.grad(), {5, 5});
  }
}

TEST(Wrapper, NeedNotBuildWhatItStandsFor) {
  constexpr int64_t size = 1'000'000;
  Tensor matrix = ad::wrap<Diagonal>(ad::full(size, 2.0));
  EXPECT_EQ(matrix.shape(), Shape({size, size}));
  EXPECT_TENSOR(matmul(matrix, ad::ones(size)).sum(), 2 * size);
  Tensor small = ad::wrap<Diagonal>(ad::ones(2));
  EXPECT_TENSOR(small + 1, {{2, 1}, {1, 2}});
  EXPECT_MISUSE(small.add_(1), "would not reach");
}

TEST(Wrapper, LosesNoWriteThroughAView) {
  Tensor matrix = ad::wrap<Diagonal>(ad::ones(2));
  EXPECT_MISUSE(matrix(0, 0) = 100, "would not reach");
  EXPECT_MISUSE(matrix[1] *= 2, "would not reach");
  EXPECT_MISUSE(matrix.T()[1].zero_(), "would not reach");
  EXPECT_MISUSE(matrix[tensor({0})] = 3, "would not reach");
  EXPECT_TENSOR(matrix[1].clone().mul_(2), {0, 2});
  EXPECT_TENSOR(matrix.elem(), {1, 1});

  Tensor logged = ad::wrap<Logging>(ad::ones(3));
  logged[0] = 5;
  logged[tensor({2})] = 7;
  EXPECT_TENSOR(logged.elem(), {5, 1, 7});
}

namespace {
/// The parameter says whether gradients are sparse.
class Embedding : public testing::TestWithParam<bool> {
protected:
  Tensor lookUp(In table, In ids, ad::EmbeddingOptions options = {}) const {
    options.sparse = GetParam();
    return embedding(table, ids, options);
  }
  /// Of the sum of the squares of what is looked up.
  Tensor gradient(In ids, const ad::EmbeddingOptions &options = {}) const {
    return ad::grad(
        [&](In w) { return square(lookUp(w, ids, options)).sum(); })(w);
  }

  Tensor w = tensor({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}, {7.0, 8.0}});
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Both, Embedding, testing::Bool());

TEST_P(Embedding, AddsRepeatedRows) {
  Tensor g = gradient(tensor({2, 0, 2, 2}));
  EXPECT_EQ(g.is_sparse(), GetParam());
  EXPECT_TENSOR(g, {{2, 4}, {0, 0}, {30, 36}, {0, 0}});
}

TEST_P(Embedding, ScalesByFrequency) {
  EXPECT_TENSOR(gradient(tensor({2, 0, 2, 2, 3}), {.scale_grad_by_freq = true}),
                {{2, 4}, {0, 0}, {10, 12}, {14, 16}});
}

TEST_P(Embedding, ReadsPaddingWithoutADerivative) {
  Tensor ids = tensor({1, 3});
  for (int padding : {1, -3}) {
    auto f = [&](In w) { return lookUp(w, ids, {.padding_idx = padding}); };
    auto [rows, tangent] = ad::jvp(f, w, w);
    EXPECT_TENSOR(rows, {{3, 4}, {7, 8}});
    EXPECT_TENSOR(tangent, {{0, 0}, {7, 8}});
    EXPECT_TENSOR(gradient(ids, {.padding_idx = padding}),
                  {{0, 0}, {0, 0}, {0, 0}, {14, 16}});
  }
}

TEST_P(Embedding, MayHaveNoRows) {
  for (In ids : {tensor({1, 1}), ad::zeros(0, ad::i64)}) {
    Tensor g = gradient(ids, {.padding_idx = 1});
    EXPECT_TRUE(!GetParam() || g.indices().numel() == 0);
    EXPECT_TENSOR(w - 0.5 * g, w);
    EXPECT_TENSOR(w.clone().sub_(0.5 * g), w);
  }
}

TEST_P(Embedding, IsDenseWithTiedWeights) {
  Tensor g = ad::grad(
      [&](In w) { return matmul(lookUp(w, tensor({1})), w.T()).sum(); })(w);
  EXPECT_FALSE(g.is_sparse());
  EXPECT_TENSOR(g, {{3, 4}, {19, 24}, {3, 4}, {3, 4}});
}

TEST_P(Embedding, RefusesAnIdOutOfRange) {
  auto step = ad::jit([&](In w, In ids) {
    return w - ad::grad([&](In w) { return lookUp(w, ids).sum(); })(w);
  });
  for (int id : {-1, 4}) {
    EXPECT_ERROR(lookUp(w, tensor({0, id})), "embedding", "out of range");
    EXPECT_ERROR(w.copy_(step(w, tensor({0, id}))), "WrappersTest.cpp",
                 "out of range");
  }
  EXPECT_TENSOR(w, {{1, 2}, {3, 4}, {5, 6}, {7, 8}});
}

TEST_P(Embedding, IsScaledInHalfPrecision) {
  w = w.to(ad::f16);
  Tensor scaled = gradient(tensor({1})) * 0.5;
  EXPECT_TRUE(!GetParam() || scaled.indices().numel() == 1);
  EXPECT_TENSOR(scaled, {{0, 0}, {3, 4}, {0, 0}, {0, 0}});
}

TEST_P(Embedding, ReadsAViewOfTheWholeTable) {
  lookUp(w.requires_grad_().view({-1, 2}), tensor({3})).sum().backward();
  EXPECT_EQ(w.grad().is_sparse(), GetParam());
  EXPECT_TENSOR(w.grad(), {{0, 0}, {0, 0}, {0, 0}, {1, 1}});
}

TEST_P(Embedding, AccumulatesAndUpdates) {
  w.requires_grad_();
  lookUp(w, tensor({3})).sum().backward();
  lookUp(w, tensor({0, 3})).sum().backward();
  EXPECT_EQ(w.grad().is_sparse(), GetParam());
  ad::no_grad guard;
  w -= 0.5 * w.grad();
  EXPECT_TENSOR(w, {{0.5, 1.5}, {3, 4}, {5, 6}, {6, 7}});
  EXPECT_EQ(w.grad().zero_().is_sparse(), GetParam());
}
