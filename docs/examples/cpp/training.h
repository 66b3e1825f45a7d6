// What the training examples share.

#ifndef TENSORAD_EXAMPLES_TRAINING_H
#define TENSORAD_EXAMPLES_TRAINING_H

#include <tensorad/tensorad.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

namespace ad = tensorad;
using ad::Tensor;

struct Dense {
  static Dense make(int inputs, int outputs) {
    return {ad::randn({inputs, outputs}) / std::sqrt(inputs),
            ad::zeros({outputs})};
  }
  Tensor operator()(const Tensor &x) const { return matmul(x, weight) + bias; }

  Tensor weight, bias;
};

/// Adam, for any tree of parameters.
template <typename Tree>
struct Adam {
  static Adam start(const Tree &parameters) {
    Tree zeros = ad::tree_map(ad::zeros_like, parameters);
    return {parameters, zeros, zeros, ad::zeros({})};
  }

  Adam next(const Tree &gradients, const Tensor &rate) const {
    constexpr double decay = 0.9, slowDecay = 0.999;
    Tensor count = steps + 1;
    Tree newMeans =
        ad::tree_map([&](auto &mean, auto &g) { return lerp(g, mean, decay); },
                     means, gradients);
    Tree newSquares = ad::tree_map(
        [&](auto &mean, auto &g) { return lerp(g * g, mean, slowDecay); },
        squares, gradients);
    Tensor scale =
        rate * sqrt(1 - pow(slowDecay, count)) / (1 - pow(decay, count));
    auto descend = [&](auto &p, auto &mean, auto &square) {
      return p - scale * mean / (sqrt(square) + 1e-8);
    };
    return {ad::tree_map(descend, parameters, newMeans, newSquares), newMeans,
            newSquares, count};
  }

  Tree parameters, means, squares;
  Tensor steps;
};

/// Calls `step(rate)` as often as the command line says, with a rate that falls
/// from 1 towards 0, and prints some of the losses that it returns.
template <typename Step>
void train(int argc, char **argv, int usualSteps, Step step) {
  int steps = argc > 1 ? std::stoi(argv[1]) : usualSteps;
  for (int i = 0; i < steps; ++i) {
    Tensor loss = step(1 - (static_cast<double>(i) / steps));
    if (i % std::max(steps / 10, 1) == 0 || i == steps - 1)
      std::printf("step %5d  loss %.6f\n", i, loss.item());
  }
}

#endif // TENSORAD_EXAMPLES_TRAINING_H
