// Trees of arguments, control flow, custom rules and `jit`.

#include "Testing.h"

#include <fstream>
#include <map>

namespace {
struct Layer {
  Tensor weight, bias;
  int power = 1;
};

class Model {
public:
  explicit Model(std::vector<Layer> layers) : layers(std::move(layers)) {}
  auto fields() { return std::tie(layers); }
  std::vector<Layer> layers;
};
} // namespace

static size_t count(const std::string &text, const std::string &word) {
  size_t found = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at)
    ++found;
  return found;
}

TEST(Tree, HoldsStructsAndContainers) {
  using Named = std::map<std::string, Tensor>;
  auto loss = [](const Model &model, const Named &named) {
    Tensor y = named.at("x");
    for (const Layer &layer : model.layers)
      y = pow(layer.weight * y, layer.power) +
          (layer.bias.defined() ? layer.bias : tensor(0.0));
    return y;
  };
  Model model({{tensor(2.0), tensor(1.0)}, {tensor(3.0), {}, 2}});
  auto [ofModel, ofNamed] =
      ad::jit(ad::grad<0, 1>(loss))(model, Named{{"x", tensor(1.0)}});
  EXPECT_TENSOR(ofModel.layers[0].weight, 54);
  EXPECT_TENSOR(ofModel.layers[1].weight, 54);
  EXPECT_FALSE(ofModel.layers[1].bias.defined());
  EXPECT_TENSOR(ofNamed.at("x"), 108);
  Model sum = ad::tree_map([](In a, In b) { return a + b; }, model, ofModel);
  EXPECT_TENSOR(sum.layers[0].bias, 55);
}

TEST(Tree, PassesThroughEachTransformation) {
  auto f = [](In a, In b) { return std::tuple(a * b, a + b); };
  Tensor a = tensor(2.0), b = tensor(3.0), one = tensor(1.0),
         zero = tensor(0.0);
  EXPECT_TENSOR(std::get<0>(ad::jvp(f, {a, b}, {one, zero}).second), 3);
  auto [results, pullback] = ad::vjp(f, a, b);
  EXPECT_TENSOR(std::get<1>(pullback(std::tuple(one, one))), 3);
  auto [both, slope] = ad::value_and_grad(f, 1)(a, b);
  EXPECT_TENSOR(std::get<1>(both), 5);
  EXPECT_TENSOR(slope, 2);
}

TEST(Tree, IsPulledBackPastAnUndefinedTensor) {
  auto f = [](const Layer &layer, In x) { return layer.weight * x; };
  auto [ofLayer, ofX] =
      ad::vjp(f, Layer{tensor(2.0), {}}, tensor(3.0)).second(tensor(1.0));
  EXPECT_TENSOR(ofLayer.weight, 3);
  EXPECT_FALSE(ofLayer.bias.defined());
  EXPECT_TENSOR(ofX, 2);
}

TEST(Matrix, HasTheShapesOfJax) {
  Tensor x = tensor({1.0, 2.0});
  auto f = [](In x) { return ad::stack({x[0] * x[1], x[1], 3 * x[0]}); };
  EXPECT_TENSOR(ad::jacobian(f)(x), {{2, 1}, {0, 1}, {3, 0}});
  EXPECT_TENSOR(ad::jacfwd(f)(x), {{2, 1}, {0, 1}, {3, 0}});
  EXPECT_TENSOR(ad::hessian([](In x) { return cube(x[0]) * x[1]; })(x),
                {{12, 3}, {3, 0}});
  EXPECT_TENSOR(ad::hessian(f)(x)[0], {{0, 1}, {1, 0}});
  EXPECT_TENSOR(ad::hessian(cube)(2.0), 12);
  auto [byA, byB] =
      ad::jacobian<0, 1>([](In a, In b) { return a * b; })(x, tensor(3.0));
  EXPECT_TENSOR(byA, {{3, 0}, {0, 3}});
  EXPECT_TENSOR(byB, {1, 2});
}

TEST(Checkpoint, ChangesNoDerivative) {
  Tensor w = tensor(2.0).requires_grad_();
  Function f = ad::checkpoint([&](In x) { return cube(w * x); });
  EXPECT_TENSOR(reverse(reverse(f))(tensor(1.0)), 48);
  f(tensor(1.0)).backward();
  EXPECT_TENSOR(w.grad(), 12);
  EXPECT_EQ(count(ad::to_mlir(f, 1.0), "tad.checkpoint"), 1);
}

// tracer.test gives the file to the tools.
TEST(Export, NamesTheLinesOfItsOps) {
  Tensor weights = tensor({2.0, 3.0}) + 1;
  auto f = [&](In xs) { return dot(ad::vmap(ad::grad(cube))(xs), weights); };
  std::string line = std::to_string(__LINE__ - 1);
  std::string text = ad::to_mlir(f, ad::ones(2));
  EXPECT_GT(count(text, "FunctionsTest.cpp\":" + line), 0);
  std::ofstream(testing::TempDir() + "exported.mlir") << text;
}

TEST(Control, Branches) {
  Function f = [](In x) {
    return ad::cond(
        x > 0, [](In x) { return sqrt(x); }, [&](In y) { return x * y; }, x);
  };
  EXPECT_TENSOR(ad::vmap(reverse(f))(tensor({4.0, -3.0})), {0.25, -6});
  EXPECT_TENSOR(
      ad::cond(tensor(false), [] { return 1.0; }, [] { return 2.0; }), 2);
}

TEST(Control, Scans) {
  auto step = [](In total, In x) { return std::pair(total + x, total * x); };
  Tensor xs = tensor({1.0F, 2.0F, 3.0F});
  auto [total, products] = ad::scan(step, 0.0, xs, /*reverse=*/true);
  EXPECT_EQ(total.dtype(), ad::f32);
  EXPECT_TENSOR(total, 6);
  EXPECT_TENSOR(products, {5, 6, 0});
  EXPECT_TRUE(
      differentiates([&](In x) { return ad::scan(step, x[0], x).second; },
                     ad::randn({4, 2}, 0)));
}

TEST(Control, CountsEitherWay) {
  auto digits = [](In i, In number) { return number * 10 + i; };
  EXPECT_TENSOR(ad::for_loop(1, 4, digits, 0), 123);
  EXPECT_TENSOR(ad::for_loop(7, 2, -2, digits, 0), 753);
  auto bySteps = [&](In step) { return ad::for_loop(1, 4, step, digits, 0); };
  EXPECT_TENSOR(ad::vmap(bySteps)(tensor({1, 2, -1})), {123, 13, 0});
  Function running = [](In x) {
    auto multiply = [](In i, Tensor v) {
      v[i] *= v[i - 1];
      return v;
    };
    return ad::for_loop(1, 3, multiply, x);
  };
  EXPECT_TENSOR(running(tensor({2.0, 3.0, 4.0})), {2, 6, 24});
  EXPECT_TRUE(differentiates(running, ad::randn(3, 0)));
}

TEST(Control, TouchesOneElementOfAMatrix) {
  auto running = [](In x) {
    auto multiply = [](In i, Tensor a) {
      a[{i, i}] = a[{i, i}] * a[{i - 1, 2}];
      return a;
    };
    return ad::for_loop(1, 3, multiply, x);
  };
  EXPECT_EQ(count(ad::to_mlir(running, ad::ones({3, 5})), "tensor<5xf64>"), 0);
  EXPECT_TENSOR(
      running(tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}, {7.0, 8.0, 9.0}})),
      {{1, 2, 3}, {4, 15, 6}, {7, 8, 54}});
  EXPECT_TRUE(differentiates(running, ad::randn({3, 3}, 0)));
}

TEST(Control, StaysALoop) {
  Function f = [](In x) {
    return ad::for_loop(0, 1'000'000, [](In, In v) { return sin(v); }, x);
  };
  std::string text = ad::to_mlir(reverse(f), 1.0);
  EXPECT_EQ(count(text, "scf.for"), 1);
  EXPECT_EQ(count(text, "math.sin"), 1);
  EXPECT_EQ(count(text, "math.cos"), 0);
  EXPECT_TENSOR(reverse(f)(tensor(0.0)), 1);
}

TEST(Custom, MayCallItself) {
  Function wave = ad::custom_jvp([](In x) { return x * 0 + 2; },
                                 [&](In x, In dx) { return 3 * wave(x) * dx; });
  EXPECT_TENSOR(reverse(forward(reverse(wave)))(tensor(1.0)), 54);
}

static Tensor cosine(In x);
static Tensor sine(In x) {
  return ad::custom_jvp([](In x) { return sin(x); },
                        [](In x, In dx) { return cosine(x) * dx; })(x);
}
static Tensor cosine(In x) {
  return ad::custom_jvp([](In x) { return cos(x); },
                        [](In x, In dx) { return -1 * sine(x) * dx; })(x);
}

TEST(Custom, MayCallEachOther) {
  EXPECT_TENSOR(reverse(reverse(reverse(sine)))(tensor(1.0)), -std::cos(1));
}

TEST(Custom, TakesSeveralArgumentsAndCapturesConstants) {
  Tensor limit = tensor(2.0);
  auto pick = ad::custom_vjp(
      [](In x, In i, In scale) { return std::pair(x[i] * scale, i); },
      [&](In i, In cotangent) {
        return std::tuple(one_hot(i, 2) * minimum(cotangent, limit), Tensor(),
                          Tensor());
      });
  auto slopes = ad::grad<0, 2>(
      [&](In x, In i, In scale) { return 5 * pick(x, i, scale); });
  auto [ofX, ofScale] = ad::vmap(slopes, {None, 0, None})(
      ad::ones(2), tensor({1, 0}), tensor(1.0));
  EXPECT_TENSOR(ofX, {{0, 2}, {2, 0}});
  EXPECT_TENSOR(ofScale, {0, 0});
}

TEST(Jit, TracesOnceForEachSignature) {
  int traces = 0;
  auto f = ad::jit([&](In x, bool negates) {
    ++traces;
    return negates ? -x : x + 1;
  });
  EXPECT_TENSOR(f(tensor(1.0), false), 2);
  EXPECT_TENSOR(f(tensor(5.0) * 2, false), 11);
  EXPECT_EQ(traces, 1);
  EXPECT_TENSOR(f(tensor(1.0), true), -1);
  EXPECT_TENSOR(f(ad::ones(2), true), {-1, -1});
  EXPECT_EQ(traces, 3);
}

TEST(Jit, SeesChangesToWhatItCaptures) {
  Tensor w = tensor(2.0);
  auto inner = ad::jit([&](In x) { return w * x; });
  auto f = ad::jit([&](In x) { return inner(x); });
  EXPECT_TENSOR(inner(3.0), 6);
  EXPECT_TENSOR(f(3.0), 6);
  w.add_(1);
  EXPECT_TENSOR(f(3.0), 9);
  w = tensor(5.0);
  EXPECT_TENSOR(f(3.0), 15);
  EXPECT_TENSOR(reverse(f)(tensor(3.0)), 5);
}

TEST(Jit, KeepsSideEffects) {
  Tensor w = tensor(1.0).requires_grad_(), steps = tensor(0);
  auto step = ad::jit([&](In w) {
    Tensor loss = w * w;
    loss.backward();
    steps += 1;
    return loss;
  });
  step(w);
  step(w);
  EXPECT_TENSOR(w.grad(), 4);
  EXPECT_TENSOR(steps, 2);
  auto noise = ad::jit([](In x) { return x + ad::randn({}); });
  EXPECT_NE(noise(0.0).item(), noise(0.0).item());
}

TEST(Jit, ReusesOnlyWhatIsGivenUp) {
  auto next = ad::jit([](In x) { return x + 1; });
  Tensor x = next(ad::zeros(100'000)), kept = x;
  x = next(std::move(x));
  x = next(std::move(x));
  EXPECT_EQ(kept[0].item(), 1);
  EXPECT_EQ(x[0].item(), 3);
}
