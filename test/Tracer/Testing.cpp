#include "Testing.h"

using testing::AssertionFailure, testing::AssertionResult,
    testing::AssertionSuccess;

AssertionResult isNear(In x, In wanted, double tolerance) {
  ad::eval(x, wanted);
  std::vector<double> got = x.to_vector(), right = wanted.to_vector();
  bool isSame = x.shape() == wanted.shape();
  for (size_t i = 0; isSame && i < got.size(); ++i)
    isSame =
        got[i] == right[i] || (std::isnan(got[i]) && std::isnan(right[i])) ||
        std::abs(got[i] - right[i]) / (1 + std::abs(right[i])) <= tolerance;
  if (isSame)
    return AssertionSuccess();
  return AssertionFailure()
         << "got " << to_string(x) << " of shape " << x.shape()
         << "\nbut wanted " << to_string(wanted);
}

AssertionResult fails(const std::function<void()> &action,
                      const std::vector<std::string> &words) {
  try {
    action();
  } catch (const ad::Error &error) {
    for (const std::string &word : words)
      if (std::string(error.what()).find(word) == std::string::npos)
        return AssertionFailure() << error.what() << "\nlacks " << word;
    return AssertionSuccess();
  }
  return AssertionFailure() << "there was no error";
}

AssertionResult differentiates(const Function &f, In x) {
  constexpr double step = 1e-6;
  Tensor direction = ad::randn_like(x, 1), weights = ad::randn_like(f(x), 2);
  Function projected = [&](In x) { return (f(x) * weights).sum(); };
  Tensor difference =
      (projected(x + step * direction) - projected(x - step * direction)) /
      (2 * step);
  Tensor both = ad::stack({ad::jvp(projected, x, direction).second,
                           (ad::grad(projected)(x) * direction).sum()});
  return isNear(both, difference.expand(2).clone(), 1e-6);
}
