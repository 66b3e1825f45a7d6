// Tells three interleaved spirals apart, in PyTorch's imperative style.
// Usage: classifier [STEPS]

#include "training.h"

#include <numbers>

int main(int argc, char **argv) {
  constexpr int points = 300, classes = 3, width = 32;
  ad::manual_seed(0);
  Tensor labels = ad::randint(0, classes, {points}),
         radius = ad::rand({points});
  Tensor angle = 2 * std::numbers::pi / classes * labels + 4 * radius +
                 0.1 * ad::randn({points});
  Tensor inputs = ad::stack({radius * cos(angle), radius * sin(angle)}, 1);

  std::vector<Dense> layers = {Dense::make(2, width), Dense::make(width, width),
                               Dense::make(width, classes)};
  auto predict = [&](const Tensor &x) {
    return layers[2](relu(layers[1](relu(layers[0](x)))));
  };
  std::vector<Tensor> parameters = ad::tree_leaves(layers), velocities;
  for (const Tensor &parameter : parameters) {
    parameter.requires_grad_();
    velocities.push_back(zeros_like(parameter));
  }

  train(argc, argv, 500, [&](double rate) {
    Tensor loss = cross_entropy(predict(inputs), labels);
    loss.backward();
    ad::no_grad guard;
    for (size_t i = 0; i < parameters.size(); ++i) {
      velocities[i].mul_(0.9).add_(parameters[i].grad());
      parameters[i] -= 0.2 * rate * velocities[i];
      parameters[i].zero_grad();
    }
    return loss;
  });
  std::printf("accuracy %.3f\n",
              (predict(inputs).argmax(1) == labels).mean().item());
}
