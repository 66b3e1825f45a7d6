// Reverse mode, forward mode and batching, alone and nested.

#include "Testing.h"

using ad::make_dual, ad::unpack_dual;

TEST(Reverse, Nests) {
  EXPECT_TENSOR(ad::grad(ad::sin)(0.5), std::cos(0.5));
  EXPECT_EQ(to_string(ad::grad(ad::grad(cube))(tensor(2.0))), "tensor(12.)");
}

TEST(Reverse, GivesTheValueFromOneCall) {
  int calls = 0;
  auto [value, slope] = ad::value_and_grad([&](In x) {
    ++calls;
    return cube(x);
  })(2.0);
  EXPECT_TENSOR(value, 8);
  EXPECT_TENSOR(slope, 12);
  EXPECT_EQ(calls, 1);
}

TEST(Reverse, GivesZerosForWhatIsIgnored) {
  EXPECT_TENSOR(ad::grad([](In) { return tensor(3.0); })(ad::ones(2)), {0, 0});
}

TEST(Reverse, KeepsTwoWatchesOfOneValueApart) {
  Tensor x = tensor(3.0);
  auto [a, b] = ad::grad<0, 1>([](In a, In b) { return a * b; })(x, x);
  EXPECT_TENSOR(a, 3);
  EXPECT_TENSOR(b, 3);
}

TEST(Reverse, KeepsDetachAtEveryOrder) {
  Function f = [](In x) { return x * x * x.detach(); };
  EXPECT_TENSOR(reverse(reverse(f))(tensor(3.0)), 6);
  Function guarded = [](In x) {
    Tensor square = x * x;
    Tensor constant = [&] {
      ad::no_grad guard;
      return x * 1;
    }();
    return square * constant;
  };
  EXPECT_TENSOR(reverse(reverse(guarded))(tensor(3.0)), 6);
}

TEST(Reverse, LetsItsFunctionReadValues) {
  auto f = ad::grad([](In x) { return x > 0 ? x * x : -x; });
  EXPECT_TENSOR(f(3.0), 6);
  EXPECT_TENSOR(f(-3.0), -1);
}

TEST(Batch, AgreesWithALoop) {
  Tensor xs = tensor({1.0, 2.0, 3.0});
  EXPECT_TENSOR(ad::vmap(ad::grad(cube))(xs), {3, 12, 27});
  EXPECT_TENSOR(ad::grad([](In x) { return ad::vmap(cube)(x).sum(); })(xs),
                {3, 12, 27});
  auto [y, pullback] = ad::vjp(cube, xs);
  EXPECT_TENSOR(ad::vmap(pullback)(tensor({{1.0, 0.0, 0.0}, {0.0, 1.0, 2.0}})),
                {{3, 0, 0}, {0, 12, 54}});
  EXPECT_TENSOR(pullback(ad::ones(3)), {3, 12, 27});
  EXPECT_TENSOR(y, {1, 8, 27});
}

TEST(Batch, TakesAxes) {
  Tensor m = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}}),
         v = tensor({1.0, 10.0});
  auto scale = [](In a, In b) { return a * b; };
  EXPECT_TENSOR(ad::vmap(scale, {1, None}, 1)(m, v), {{1, 2, 3}, {40, 50, 60}});
  EXPECT_TENSOR(ad::vmap(ad::vmap(scale, {None, 0}), {0, None})(v, v),
                {{1, 10}, {10, 100}});
  EXPECT_TENSOR(ad::vmap([&](In) { return v; })(v), {{1, 10}, {1, 10}});
  EXPECT_TENSOR(
      ad::vmap([](In row, In i) { return row[i]; })(m, tensor({2, -3})),
      {3, 4});
}

namespace {
class Forward : public testing::Test {
protected:
  Tensor p = tensor(2.0), q = tensor(7.0), t = tensor(3.0), u = tensor(5.0);
};
} // namespace

TEST_F(Forward, ScalesBothParts) {
  auto [primal, tangent] = unpack_dual(make_dual(p, t, 0) * 2, 0);
  EXPECT_TENSOR(primal, 4);
  EXPECT_TENSOR(tangent, 6);
}

TEST_F(Forward, RefusesALowerLevelAtOnce) {
  EXPECT_MISUSE(make_dual(make_dual(p, t, 1), u, 0), "level ordering is wrong");
  EXPECT_MISUSE(make_dual(p, make_dual(t, u, 1), 1), "level ordering is wrong");
  auto inside = ad::grad([](In x) { return unpack_dual(x * x).tangent; });
  EXPECT_ERROR(inside(make_dual(p, t)), "level ordering is wrong");
}

TEST_F(Forward, NestsInThePrimal) {
  ad::Dual outer = unpack_dual(exp(make_dual(make_dual(p, t, 1), u, 2)), 2);
  EXPECT_TENSOR(outer.tangent, 5 * std::exp(2));
  EXPECT_TENSOR(unpack_dual(outer.primal, 1).tangent, 3 * std::exp(2));
}

TEST_F(Forward, NestsInTheTangent) {
  Tensor slope =
      unpack_dual(pow(make_dual(p, make_dual(t, u, 1), 2), 2), 2).tangent;
  EXPECT_TENSOR(slope, 12);
  EXPECT_TENSOR(unpack_dual(slope, 1).tangent, 20);
}

TEST_F(Forward, KeepsLevelsApart) {
  Tensor y = make_dual(p, t, 0) * make_dual(q, u, 1);
  EXPECT_TENSOR(unpack_dual(y, 1).tangent, 10);
  EXPECT_TENSOR(unpack_dual(y, 0).tangent, 21);
  EXPECT_TENSOR(unpack_dual(unpack_dual(y, 0).tangent, 1).tangent, 15);
}

TEST_F(Forward, DetachesOneLevel) {
  Tensor y = make_dual(p, t, 0) * make_dual(q, u, 1);
  EXPECT_TENSOR(unpack_dual(y.detach(0), 0).tangent, 0);
  EXPECT_TENSOR(unpack_dual(y.detach(0), 1).tangent, 10);
  EXPECT_TENSOR(unpack_dual(y.detach(1), 0).tangent, 21);
  EXPECT_EQ(y.detach().level(), -1);
}

TEST_F(Forward, NeedsAMatchingTangent) {
  EXPECT_MISUSE(make_dual(p), "needs a tangent");
  EXPECT_MISUSE(make_dual(p, ad::ones(2)), "float64[2]", "float64[]");
  EXPECT_MISUSE(make_dual(p, tensor(1.0F)), "float32[]", "float64[]");
}

TEST_F(Forward, ShowsItsLevels) {
  Tensor x = make_dual(make_dual(p, t, 1), u, 2);
  EXPECT_EQ(p.level(), -1);
  EXPECT_EQ((x * p).level(), 2);
  EXPECT_EQ(x.physical(),
            "dual(level=2, primal=dual(level=1, primal=tensor(2.), "
            "tangent=tensor(3.)), tangent=tensor(5.))");
}

TEST_F(Forward, MixesWithTheOtherStyles) {
  Tensor x = make_dual(p, t);
  EXPECT_TENSOR(unpack_dual(ad::grad(cube)(x)).tangent, 36);
  EXPECT_TENSOR(unpack_dual(ad::jit(cube)(x)).tangent, 36);
  p.requires_grad_();
  unpack_dual(cube(make_dual(p, t))).tangent.backward();
  EXPECT_TENSOR(p.grad(), 36);
}

TEST_F(Forward, IsNotStoppedWithTheTape) {
  Tensor x = make_dual(p.requires_grad_(), t), y = x * x;
  {
    ad::no_grad guard;
    EXPECT_FALSE((x * 2).requires_grad());
    EXPECT_TENSOR(unpack_dual(x * 2).tangent, 6);
    EXPECT_TENSOR(unpack_dual(y.view(1)).tangent, {12});
    y.mul_(2);
  }
  EXPECT_TENSOR(unpack_dual(y).tangent, 24);
  y.backward();
  EXPECT_TENSOR(p.grad(), 4);
}

TEST_F(Forward, PassesThroughAGradientOfTheTape) {
  Function curvature = [&](In point) {
    Tensor x = make_dual(point.clone().requires_grad_(), t);
    return unpack_dual(ad::autograd::grad({cube(x)}, {x})[0]).tangent;
  };
  EXPECT_TENSOR(curvature(p), 36);
  EXPECT_TENSOR(ad::jit(curvature)(p), 36);
}

TEST(Tape, Accumulates) {
  Tensor x = tensor({1.0, 2.0}).requires_grad_();
  EXPECT_FALSE(x.grad().defined());
  Tensor y = (x * x).sum();
  y.backward();
  y.backward();
  EXPECT_TENSOR(x.grad(), {4, 8});
  x.grad().zero_();
  (x * 3).backward(tensor({1.0, 2.0}));
  EXPECT_TENSOR(x.grad(), {3, 6});
  EXPECT_FALSE(x.grad().requires_grad());
}

TEST(Tape, StopsUnderNoGrad) {
  Tensor x = tensor(3.0).requires_grad_(), before = x * x;
  {
    ad::no_grad guard;
    EXPECT_FALSE((x * 2).requires_grad());
    x -= 1;
  }
  EXPECT_TRUE(x.is_leaf() && x.requires_grad());
  (before + x * x.detach()).backward();
  EXPECT_TENSOR(x.grad(), 6 + 2);
}

TEST(Tape, CreatesGraphs) {
  Tensor x = tensor(2.0).requires_grad_();
  Tensor slope = ad::autograd::grad({cube(x)}, {x}, {}, true, true)[0];
  EXPECT_FALSE(x.grad().defined());
  (slope * slope).backward();
  EXPECT_TENSOR(x.grad(), 2 * 12 * 12);
}

TEST(Tape, ReachesWhatIsNoLeaf) {
  Tensor x = tensor({1.0, 2.0}).requires_grad_(), h = x * 2,
         row = h.unsqueeze(0);
  Tensor y = (row[0] * h).sum();
  h.retain_grad();
  std::vector<Tensor> gradients = ad::autograd::grad({y}, {x, row});
  EXPECT_TENSOR(gradients[0], {8, 16});
  EXPECT_TENSOR(gradients[1], {{2, 4}});
  y.backward();
  EXPECT_TENSOR(h.grad(), {4, 8});
}

TEST(Tape, RetainsTheGradientByTheLatestValue) {
  Tensor w = tensor(3.0).requires_grad_(), h = w * 2;
  h.retain_grad();
  h.mul_(5).backward();
  EXPECT_TENSOR(h.grad(), 1);
  EXPECT_TENSOR(w.grad(), 10);
}

TEST(Tape, TellsATensorFromItsCopiesAndViews) {
  Tensor w = tensor({3.0}).requires_grad_(), first = w[0];
  for (auto &[source, same] :
       {std::pair(first, first.clone()), std::pair(w, w.view(1)),
        std::pair(w, w[Slice()]), std::pair(w, w[ad::Ellipsis]),
        std::pair(w, ad::zeros(1).copy_(w)),
        std::pair(w, unpack_dual(make_dual(w, ad::ones(1))).primal)})
    EXPECT_EQ(ad::autograd::grad({source * same}, {same})[0].item(), 3);
}

TEST(Tape, PassesThroughTransformations) {
  Tensor w = tensor(2.0).requires_grad_();
  auto slopes =
      ad::jit(ad::vmap(ad::grad([&](In x) { return w * w * x * x; })));
  slopes(tensor({1.0, 2.0})).sum().backward();
  EXPECT_TENSOR(w.grad(), 24);
  auto inner = ad::vmap([](In x) {
    Tensor leaf = x.clone().requires_grad_();
    cube(leaf).backward();
    return leaf.grad();
  });
  EXPECT_TENSOR(inner(tensor({1.0, 2.0})), {3, 12});
}
