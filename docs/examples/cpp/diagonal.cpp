// A diagonal matrix that holds only a vector.

#include <tensorad/tensorad.h>

#include <iostream>

namespace ad = tensorad;

namespace {
struct Diagonal : ad::Wrapper {
  std::string name() const override { return "diagonal"; }
  ad::Shape shape(const ad::Tensor &entries) const override {
    return {entries.size(0), entries.size(0)};
  }
  ad::Tensor unwrap(const ad::Tensor &entries) const override {
    return ad::diag(entries);
  }

  ad::Tensor dispatch(const ad::Call &call) const override {
    // Any other operation gets the matrix, from `unwrap`.
    if (call.name != "matmul")
      return Wrapper::dispatch(call);
    const ad::Tensor &a = call.operands[0], &b = call.operands[1];
    if (a.size(-1) != b.size(b.ndim() > 1 ? -2 : 0))
      throw ad::Error("matmul: the shapes do not match");
    if (a.as<Diagonal>() && b.as<Diagonal>())
      return ad::wrap<Diagonal>(a.elem() * b.elem());
    if (b.as<Diagonal>())
      return a * b.elem();
    return (b.ndim() > 1 ? a.elem().unsqueeze(1) : a.elem()) * b;
  }
};
} // namespace

int main() {
  // As a matrix, this would take 8 TB.
  ad::Tensor d = ad::wrap<Diagonal>(ad::full({1'000'000}, 2.0),
                                    /*requires_grad=*/true);
  ad::Tensor y = ad::matmul(ad::matmul(d, d), ad::ones({1'000'000}));
  y.sum().backward();
  std::cout << d.shape() << "\n" << y[0] << "\n" << d.grad()[0] << "\n";

  ad::Tensor small = ad::wrap<Diagonal>(ad::tensor({1, 2}));
  std::cout << small.physical() << "\n" << small + 1 << "\n";
}
