// Derivatives of linear algebra where matrices are singular or values repeat.
// Each is held to differences of a plain formula for the same function.

#include "Testing.h"

namespace la = ad::linalg;

namespace {
enum class Wanted : uint8_t { Right, RightOrNaN };
} // namespace

/// The derivative of the scalar `f` along `v`, in the mode `'f'` or `'r'`, or
/// for `'d'` by differences that are exact up to the fourth degree.
static Function along(const Function &f, In v, char mode) {
  if (mode == 'f')
    return [=](In x) { return ad::jvp(f, x, v).second; };
  if (mode == 'r')
    return [=](In x) { return (ad::grad(f)(x) * v).sum(); };
  return [=](In x) {
    constexpr double h = 1.0 / 256;
    auto change = [&](double t) { return f(x + t * v) - f(x - t * v); };
    return (8 * change(h) - change(2 * h)) / (12 * h);
  };
}

/// Checks the derivatives of `f` in these `modes`, innermost first, against
/// those of `plain`. The directions are dense, and then a single element off
/// the diagonal, along which no value of a diagonal matrix moves.
static void check(const Function &f, const Function &plain,
                  const std::vector<Tensor> &points,
                  std::initializer_list<const char *> modes, Wanted wanted) {
  Shape shape = points.front().shape();
  Tensor single = ad::zeros(shape);
  single[{1, 0}] = 1;
  auto derivative = [](const Function &f, const std::string &mode) {
    return ad::jit([=](In x, In directions) {
      Function result = f;
      for (size_t i = 0; i < mode.size(); ++i)
        result = along(result, directions[i], mode[i]);
      return result(x);
    });
  };
  Function compiled = ad::jit(plain);
  for (std::string mode : modes) {
    auto actual = derivative(f, mode);
    Tensor dense = ad::randn({3, shape[0], shape[1]}, 1);
    for (In directions : {dense, single.expand(dense.shape()).clone()}) {
      Function expected = compiled;
      for (size_t i = 0; i < mode.size(); ++i)
        expected = along([=](In x) { return tensor(expected(x).item()); },
                         directions[i], 'd');
      for (In x : points) {
        double got = actual(x, directions).item(), want = expected(x).item();
        if (wanted == Wanted::Right || !std::isnan(got))
          EXPECT_NEAR(got, want, 1e-5 * (1 + std::abs(want)))
              << mode << " at " << x << " along " << directions[0];
      }
    }
  }
}

constexpr std::initializer_list<const char *> first = {"f", "r"};
constexpr std::initializer_list<const char *> second = {"ff", "fr", "rf", "rr"};

static Tensor symmetric(In a) { return (a + a.mT()) / 2; }

/// diag(`values`), exactly, and turned so that rounding parts the equal ones.
static std::vector<Tensor> withValues(const std::vector<ad::Literal> &lists) {
  std::vector<Tensor> points;
  Tensor q = la::qr(ad::randn({3, 3}, 2)).Q;
  for (const ad::Literal &values : lists) {
    points.push_back(diag(tensor(values, ad::f64)));
    points.push_back(matmul(q * tensor(values, ad::f64), q.mT()));
  }
  return points;
}

/// A scalar that every element of `a` counts in.
static Tensor weigh(In a) { return (a * ad::randn(a.shape(), 3)).sum(); }

TEST(Degenerate, DeterminantsAreRightAtEveryRank) {
  auto plain = [](In a) {
    Tensor b = a[1].roll(-1) * a[2].roll(-2) - a[1].roll(-2) * a[2].roll(-1);
    return (a[0] * b).sum();
  };
  std::vector<Tensor> points = withValues({{1, 1, 1}, {2, 1, 0}, {2, 0, 0}});
  points.push_back(ad::zeros({3, 3}));
  points.push_back(ad::arange(1.0, 10.0).reshape({3, 3}));
  points.push_back(diag(ad::ones(2), 1));
  check(la::det, plain, points, {"f", "r", "ff", "rf", "rr"}, Wanted::Right);
  check(la::det, plain, points, {"rff"}, Wanted::Right);
}

TEST(Degenerate, ALongChainOfZeroPivotsDoesNotOverflow) {
  Tensor wanted = ad::zeros({40, 40}, ad::f32);
  wanted[{39, 0}] = -1;
  EXPECT_TENSOR(reverse(la::det)(diag(ad::ones(39, ad::f32), 1)), wanted);
}

TEST(Degenerate, SymmetricFunctionsOfEigenvalues) {
  auto points = withValues({{1, 1, 1}, {1, 1, 3}, {0, 0, 2}});
  // Its slope is zero at the tie, so zero would win over a NaN.
  auto squares = [](In a) { return square(la::eigh(a).eigenvalues - 1).sum(); };
  auto plain = [](In a) { return square(symmetric(a) - ad::eye(3)).sum(); };
  check(squares, plain, points, first, Wanted::Right);
  check(squares, plain, points, second, Wanted::RightOrNaN);
  check(squares, plain, withValues({{1, 2, 3}}), second, Wanted::Right);

  check([](In a) { return logsumexp(la::eigvalsh(a)); },
        [](In a) { return log(trace(la::expm(symmetric(a)))); }, points, first,
        Wanted::Right);
  check([](In a) { return cube(la::eigvalsh(a) - 1).sum(); },
        [](In a) {
          return trace(la::matrix_power(symmetric(a) - ad::eye(3), 3));
        },
        points, {"fff", "rff", "ffr"}, Wanted::RightOrNaN);
}

TEST(Degenerate, TiedValuesHaveTangentsBesideTheirVectors) {
  auto both = [](In a) {
    auto [w, v] = la::eigh(a);
    return std::pair(square(w).sum(), v);
  };
  EXPECT_TENSOR(ad::jvp(both, ad::eye(3), ad::ones({3, 3})).second.first, 6);
}

TEST(Degenerate, SymmetricFunctionsOfSingularValues) {
  std::vector<Tensor> points;
  for (In square : withValues({{1, 1, 1}, {2, 1, 0}, {0, 0, 0}}))
    points.push_back(square.pad({{0, 1}, {0, 0}}));
  auto squares = [](In a) { return square(la::svd(a).S).sum(); };
  auto plain = [](In a) { return square(a).sum(); };
  check(squares, plain, points, first, Wanted::Right);
  check(squares, plain, points, second, Wanted::RightOrNaN);
  check([&](In a) { return squares(a.mT()); }, plain, points, {"rf"},
        Wanted::RightOrNaN);
  auto nuclear = [](In a) { return la::matrix_norm(a, "nuc"); };
  EXPECT_TENSOR(reverse(nuclear)(ad::eye(3)), ad::eye(3));
  EXPECT_TENSOR(forward(nuclear)(ad::eye(3)), 3);
}

TEST(Degenerate, ComplexMatricesInSinglePrecision) {
  auto lift = [](In a) { return ad::complex(a, a.mT() - a).astype(ad::c64); };
  auto squares = [&](In a) { return square(la::svdvals(lift(a))).sum(); };
  auto plain = [&](In a) { return square(a).sum() + square(a.mT() - a).sum(); };
  auto points = withValues({{1, 1, 1}, {2, 1, 0}});
  check(squares, plain, points, first, Wanted::Right);
  check(squares, plain, points, {"rf"}, Wanted::RightOrNaN);
}

TEST(Degenerate, GeneralEigenvalues) {
  auto squares = [](In a) { return real(square(la::eigvals(a) - 1).sum()); };
  auto plain = [](In a) { return trace(la::matrix_power(a - ad::eye(3), 2)); };
  std::vector<Tensor> points = {ad::eye(3), diag(tensor({1.0, 1.0, 3.0}))};
  check(squares, plain, points, first, Wanted::Right);
  points.push_back(2 * ad::eye(3) + diag(tensor({1.0, 0.0}), 1));
  check(squares, plain, points, {"f", "r", "ff", "rf"}, Wanted::RightOrNaN);
}

TEST(Degenerate, FunctionsOfTiedVectorsAreNeverWrong) {
  // At the identity the cotangent of the vectors is zero, but the slope is not.
  auto shifted = [](In a) {
    auto [w, v] = la::eigh(a);
    return weigh(matmul(v * (w - 1), v.mT()));
  };
  auto points = withValues({{1, 1, 1}, {2, 2, 3}, {1, 2, 2 + 1e-13}});
  check(
      shifted, [](In a) { return weigh(symmetric(a)); }, points, first,
      Wanted::RightOrNaN);
  auto rebuilt = [](In a) {
    auto [u, s, vh] = la::svd(a, false);
    return weigh(matmul(u * s, vh));
  };
  points = withValues({{1, 1, 1}, {2, 1, 0}, {1, 0, 0}});
  for (Tensor &point : points)
    point = point.pad({{0, 0}, {0, 1}});
  check(rebuilt, weigh, points, first, Wanted::RightOrNaN);
}

TEST(Degenerate, AVectorIsNotHarmedByTiesAmongTheOthers) {
  auto points = withValues({{0, 0, 2}, {1, 1, 3}});
  auto project = [](In v) { return weigh(outer(v, v)); };
  auto top = [&](In a) {
    return project(la::eigh(a).eigenvectors.select(1, 2));
  };
  check(top, top, points, first, Wanted::Right);
  // Outside `jit` the position is an argument of the program.
  EXPECT_TRUE(differentiates(top, points.front()));
  auto leading = [&](In a) { return project(la::svd(a).Vh[0]); };
  check(leading, leading, points, first, Wanted::Right);
}

TEST(Degenerate, PseudoinversesAmongMatricesOfOneRank) {
  Tensor right = ad::eye(2, 3) + 0.5 * ad::eye(3).slice(0, 1);
  // With B and C of full rank, (B C)⁺ is C⁺ B⁺.
  auto plain = [&](In b) {
    Tensor inner = matmul(matmul(b.mT(), b), matmul(right, right.mT()));
    return weigh(matmul(right.mT(), la::solve(inner, b.mT())));
  };
  std::vector<Tensor> points = {ad::eye(4, 2), ad::eye(4, 2) + 0.3};
  check([&](In b) { return weigh(la::pinv(matmul(b, right))); }, plain, points,
        {"f", "r", "rf"}, Wanted::Right);
  auto wide = [&](In b) {
    return weigh(la::lstsq(matmul(b, right).mT(), ad::eye(3), 1e-9).x.mT());
  };
  check(wide, plain, points, {"r", "rf"}, Wanted::Right);
}

TEST(Degenerate, LuOfASingularMatrix) {
  auto rebuilt = [](In a) {
    auto [p, l, u] = la::lu(a);
    return weigh(matmul(matmul(p, l), u));
  };
  check(rebuilt, weigh, {diag(tensor({2.0, 1.0, 0.0}))}, first, Wanted::Right);
}

TEST(Degenerate, CompletionsOfColumnsThatNeedNoReflection) {
  auto rest = [](In a) { return weigh(la::qr(a, "complete").Q.slice(1, 2)); };
  check(rest, rest, {ad::eye(4, 2)}, first, Wanted::Right);
}
