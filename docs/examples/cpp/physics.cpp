// A network that solves u'' = -π² sin πx with u(0) = u(1) = 0. The loss holds
// its second derivative, so each step takes a third. Usage: physics [STEPS]

#include "training.h"

#include <numbers>

using Network = std::vector<Dense>;
using std::numbers::pi;

/// The factor makes it meet the boundary conditions, whatever the weights.
static Tensor solution(const Tensor &x, const Network &layers) {
  Tensor hidden = tanh(layers[1](tanh(layers[0](x.unsqueeze(0)))));
  return x * (1 - x) * layers[2](hidden).sum();
}

static Tensor loss(const Network &layers, const Tensor &xs) {
  auto curvatures = ad::vmap(ad::grad(ad::grad(solution)), {0, ad::None});
  return mse_loss(curvatures(xs, layers), -pi * pi * sin(pi * xs));
}

int main(int argc, char **argv) {
  constexpr int width = 16;
  ad::manual_seed(0);
  auto adam =
      Adam<Network>::start({Dense::make(1, width), Dense::make(width, width),
                            Dense::make(width, 1)});
  Tensor xs = ad::linspace(0, 1, 64);

  auto step = ad::jit([&](const Adam<Network> &adam, const Tensor &rate) {
    auto [value, gradients] = ad::value_and_grad(loss)(adam.parameters, xs);
    return std::pair(value, adam.next(gradients, 0.02 * rate));
  });
  train(argc, argv, 2000, [&](double rate) {
    Tensor value;
    std::tie(value, adam) = step(adam, rate);
    return value;
  });
  Tensor found = ad::vmap(solution, {0, ad::None})(xs, adam.parameters);
  std::printf("largest error %.6f\n", abs(found - sin(pi * xs)).max().item());
}
