// Aliasing: views, writes, and memory that is shared.

#include "Testing.h"
#include "tensorad/Runtime/Runtime.h"
#include "tensorad/Tracer/DLPack.h"

using ad::negative_view;

TEST(NegativeView, PrintsItsValue) {
  Tensor x = negative_view(tensor(1));
  EXPECT_EQ(to_string(x), "tensor(-1)");
  EXPECT_EQ(x.physical(), "negative_view(tensor(1))");
}

TEST(NegativeView, IsNeverWrittenOut) {
  Tensor x = tensor(1), y = negative_view(x);
  EXPECT_TENSOR(y + 1, 0);
  EXPECT_TRUE(y.is_neg() && y.is_alias_of(x));

  constexpr size_t count = 1 << 17, bytes = count * sizeof(double);
  Tensor large = ad::ones(count).eval();
  tensorad_pool_trim();
  size_t before = tensorad_pool_usage().used;
  Tensor sum = (negative_view(large) + 1).eval();
  auto [used, cached] = tensorad_pool_usage();
  EXPECT_LT(used + cached - before, 2 * bytes);
  EXPECT_TENSOR(sum[-1], 0);
}

TEST(NegativeView, FollowsItsBase) {
  Tensor x = tensor(1), y = negative_view(x);
  x.add_(1);
  EXPECT_TENSOR(y, -2);
}

TEST(NegativeView, FollowsOtherViews) {
  Tensor base = ad::zeros({2, 2}), row = negative_view(base[0]);
  for (int i = 0; i < 4; ++i)
    base[i / 2][i % 2].add_(i + 1);
  EXPECT_TENSOR(row, {-1, -2});
}

TEST(NegativeView, Cancels) {
  Tensor x = tensor(1.0), y = negative_view(negative_view(x));
  EXPECT_EQ(y.physical(), "tensor(1.)");
  y.add_(1);
  EXPECT_TENSOR(x, 2);
}

TEST(NegativeView, HasAGradient) {
  Tensor base = tensor(1.0).requires_grad_();
  negative_view(base).sum().backward();
  EXPECT_TENSOR(base.grad(), -1);
}

TEST(NegativeView, HasTheHistoryOfALaterWrite) {
  Tensor base = tensor(1.0).requires_grad_(), z = base * 1,
         x = negative_view(z);
  z.mul_(-1);
  x.sum().backward();
  EXPECT_TENSOR(base.grad(), 1);
}

TEST(NegativeView, KeepsACustomRule) {
  auto passing = ad::custom_vjp(
      [](In z) { return std::pair(negative_view(z), std::tuple()); },
      [](std::tuple<>, In cotangent) { return cotangent; });
  Tensor base = tensor(1.0).requires_grad_(), z = base * 1, x = passing(z);
  z.mul_(-1);
  x.sum().backward();
  EXPECT_TENSOR(x, 1);
  EXPECT_TENSOR(base.grad(), -1);
  EXPECT_MISUSE(x.add_(1), "add_", "custom function");
  Function ofNegated = [&](In z) { return passing(negative_view(z)); };
  EXPECT_TENSOR(reverse(ofNegated)(tensor(1.0)), -1);
}

TEST(NegativeView, CanBeWrittenThrough) {
  Tensor base = tensor({1.0, 2.0, 7.0}).requires_grad_(), z = base.clone();
  negative_view(z[Slice(1)]).add_(4);
  EXPECT_TENSOR(z, {1, -2, 3});
  (z * z).sum().backward();
  EXPECT_TENSOR(base.grad(), {2, -4, 6});
}

TEST(NegativeView, AppliesItsSignOnce) {
  Tensor base = tensor({1.0, 2.0}), x = negative_view(base);
  EXPECT_TENSOR(x.clone(), {-1, -2});
  EXPECT_TENSOR(ad::zeros(2).copy_(x), {-1, -2});
  std::string path = testing::TempDir() + "negative.npy";
  ad::save(path, x);
  EXPECT_TENSOR(ad::load(path), {-1, -2});
  auto [primal, tangent] = ad::unpack_dual(ad::make_dual(x, x) * 2);
  EXPECT_TENSOR(primal, {-2, -4});
  EXPECT_TENSOR(tangent, {-2, -4});
  EXPECT_TENSOR(ad::vmap(cube)(x), {-1, -8});
  EXPECT_TENSOR(ad::inner_autograd(x) + 1, {0, -1});
  EXPECT_TENSOR(ad::from_dlpack(ad::to_dlpack(x)), {-1, -2});
  ad::add_out(x, tensor({3.0, 4.0}), 1);
  EXPECT_TENSOR(x, {4, 5});
  EXPECT_TENSOR(base, {-4, -5});
}

TEST(File, KeepsEachType) {
  std::string path = testing::TempDir() + "typed.npy";
  for (ad::DType dtype : {ad::bool_, ad::i32, ad::i64, ad::f16, ad::f32}) {
    for (In x : {tensor({{1, 0, 3}}, dtype).T(), tensor(1, dtype)}) {
      ad::save(path, x);
      EXPECT_EQ(ad::load(path).dtype(), dtype);
      EXPECT_TENSOR(ad::load(path), x);
    }
  }
}

TEST(View, WritesThroughAChain) {
  Tensor x = ad::arange(6).reshape({2, 3});
  x.T()[{Slice(None, None, -2), 1}] = tensor({50, 30});
  x.diagonal(1) *= 10;
  EXPECT_TENSOR(x, {{0, 10, 2}, {30, 4, 500}});
  x.T().flatten()[1] = -1;
  EXPECT_EQ(x(1, 0).item<int>(), -1);
}

TEST(View, LeavesEarlierResultsAlone) {
  Tensor x = ad::ones(2), sum = x + x, copy = x.clone(), alias = x.detach();
  x.mul_(5);
  EXPECT_TENSOR(sum, {2, 2});
  EXPECT_TENSOR(copy, {1, 1});
  EXPECT_TENSOR(alias, {5, 5});
}

TEST(View, UpdatesALeafUnderNoGrad) {
  Tensor w = ad::ones({2, 2}).requires_grad_();
  w.data().mul_(2);
  {
    ad::no_grad guard;
    w[0].zero_();
  }
  (w * w).sum().backward();
  EXPECT_TENSOR(w.grad(), {{0, 0}, {4, 4}});
}

TEST(View, IsWrittenInsideADerivativeUnderNoGrad) {
  ad::no_grad guard;
  Function f = [](In x) {
    Tensor y = x.clone().mul_(2), cleared = x.clone().zero_();
    y[1] = 5 * x[0];
    return (y + cleared).sum();
  };
  EXPECT_TENSOR(reverse(f)(ad::ones(3)), {7, 0, 2});
  EXPECT_TENSOR(forward(f)(ad::ones(3)), 9);
}

TEST(View, KeepsAHistoryThatDoesNotSeeTheWrite) {
  Function throughAlias = [](In x) {
    Tensor y = 2 * x;
    y.detach().round_();
    return y * y;
  };
  Function guarded = [](In x) {
    Tensor y = 2 * x;
    {
      ad::no_grad guard;
      y.round_();
    }
    return y * y;
  };
  for (const Function &f : {throughAlias, guarded}) {
    Tensor x = tensor(1.6), leaf = x.clone().requires_grad_();
    EXPECT_TENSOR(reverse(f)(x), 12);
    EXPECT_TENSOR(forward(f)(x), 12);
    EXPECT_TENSOR(ad::autograd::grad({f(leaf)}, {leaf})[0], 12);
  }
  Tensor dual = ad::make_dual(tensor(1.6), tensor(1.0));
  EXPECT_TENSOR(ad::unpack_dual(throughAlias(dual)).tangent, 12);
}

TEST(Index, Reads) {
  Tensor x = ad::arange(24).reshape({2, 3, 4});
  EXPECT_TENSOR(x[{-1, Slice(1), Slice(None, None, 2)}], {{16, 18}, {20, 22}});
  EXPECT_EQ((x[{ad::Ellipsis, None, 0}].shape()), Shape({2, 3, 1}));
  EXPECT_EQ((x[{Slice(5, 2)}].shape()), Shape({0, 3, 4}));
  Tensor ids = tensor({1, -2});
  EXPECT_TENSOR(x[{0, ids, ids}], {5, 6});
  EXPECT_TENSOR(x[{ids, Slice(), ids}], {{13, 17, 21}, {2, 6, 10}});
  EXPECT_TENSOR(x[x % 10 == 0], {0, 10, 20});
}

TEST(Index, Writes) {
  Tensor x = ad::zeros({3, 2});
  x[tensor({2, 0, 2})] = tensor({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}});
  EXPECT_TENSOR(x, {{3, 4}, {0, 0}, {5, 6}});
  x[x > 4] = -1;
  x[{Slice(), tensor({0})}] += 10;
  EXPECT_TENSOR(x, {{13, 4}, {10, 0}, {9, -1}});
  EXPECT_TENSOR(ad::zeros(2).index_put({tensor({1, 1})}, 2, true), {0, 4});
  Function overwrite = [](In v) {
    return v.index_put({tensor({0, 0})}, v[Slice(1)] * 2);
  };
  EXPECT_TRUE(differentiates(overwrite, ad::randn(3, 0)));
}

TEST(Borrowed, IsSharedBothWays) {
  float data[] = {1, 2, 3, 4};
  Tensor x = ad::from_blob(data, {2, 2}), doubled = x * 2;
  EXPECT_EQ(x.data_ptr(), data);
  data[0] = 10;
  EXPECT_TENSOR(doubled, {{2, 4}, {6, 8}});
  EXPECT_TENSOR(x.sum(), 19);
  x[1].neg_();
  EXPECT_EQ(data[3], -4);
  ad::from_blob(data, 2, 2).fill_(7);
  EXPECT_TENSOR(x, {{7, 2}, {7, -4}});
  const double constant[] = {1};
  EXPECT_MISUSE(ad::from_blob(constant, 1).add_(1), "const");
}

TEST(Borrowed, IsReadAtEachCallOfAJittedFunction) {
  double data[] = {1, 2};
  Tensor x = ad::from_blob(data, 2);
  auto f = ad::jit([&](In y) { return x * y; });
  Tensor first = f(x);
  data[1] = 3;
  EXPECT_TENSOR(f(x), {1, 9});
  EXPECT_TENSOR(first, {1, 4});
}

TEST(Borrowed, KeepsWhatAGradientNeeds) {
  double data[] = {1, 2};
  Tensor w = ad::ones(2).requires_grad_(),
         y = (w * ad::from_blob(data, 2)).sum();
  data[0] = 100;
  y.backward();
  EXPECT_TENSOR(w.grad(), {1, 2});
}

TEST(Borrowed, CrossesDLPack) {
  Tensor x = ad::arange(6.0).reshape({2, 3}).clone();
  DLManagedTensor *managed = ad::to_dlpack(x.T());
  const DLTensor &shared = managed->dl_tensor;
  EXPECT_EQ(shared.dtype.bits, 64);
  EXPECT_EQ(Shape({shared.strides[0], shared.strides[1]}), Shape({1, 3}));
  ad::from_dlpack(managed)[2].zero_();
  EXPECT_TENSOR(x, {{0, 1, 0}, {3, 4, 0}});
}

TEST(Borrowed, IsNotExportedAsWritableIfConst) {
  const double data[] = {1, 2, 3, 4};
  Tensor blob = ad::from_blob(data, {2, 2});
  for (In x : {blob, blob.T(), blob.detach(), blob[1][1]}) {
    Tensor before = x.clone().eval();
    Tensor copy = ad::from_dlpack(ad::to_dlpack(x));
    EXPECT_TENSOR(copy, before);
    copy.zero_();
    EXPECT_TENSOR(x, before);

    DLManagedTensorVersioned *managed = ad::to_dlpack_versioned(x);
    EXPECT_EQ(managed->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    EXPECT_EQ(managed->dl_tensor.data, x.data_ptr<const double>());
    Tensor shared = ad::from_dlpack_versioned(managed);
    EXPECT_TENSOR(shared, before);
    EXPECT_ERROR(shared.zero_(), "const");
    ad::from_dlpack(ad::to_dlpack(shared)).zero_();
    EXPECT_TENSOR(x, before);
  }
}

TEST(Borrowed, CrossesVersionedDLPack) {
  Tensor x = tensor({1.0, 2.0});
  DLManagedTensorVersioned *managed = ad::to_dlpack_versioned(x);
  EXPECT_EQ(managed->flags, 0U);
  managed->version.major = 2;
  EXPECT_ERROR(ad::from_dlpack_versioned(managed), "DLPack 2");
  managed->version = {1, 99};
  ad::from_dlpack_versioned(managed)[0].zero_();
  EXPECT_TENSOR(x, {0, 2});

  managed = ad::to_dlpack_versioned(negative_view(x));
  EXPECT_EQ(managed->flags, DLPACK_FLAG_BITMASK_IS_COPIED);
  EXPECT_TENSOR(ad::from_dlpack_versioned(managed), {0, -2});
}
