// A transformer that learns a text by heart, a character at a time. The
// gradient of its embedding is sparse, so a step touches only the rows that it
// read. Usage: transformer [STEPS]

#include "training.h"

constexpr int vocabulary = 128, context = 16, width = 32, heads = 4, batch = 16;

namespace {
struct Block {
  static Block make() {
    return {Dense::make(width, 3 * width), Dense::make(width, width),
            Dense::make(width, 2 * width), Dense::make(2 * width, width)};
  }

  Tensor attend(const Tensor &x) const {
    std::vector<Tensor> qkv =
        project(x).reshape({-1, context, 3, heads, width / heads}).unbind(2);
    Tensor scores = ad::einsum("bqhd,bkhd->bhqk", qkv[0], qkv[1]) /
                    std::sqrt(1.0 * width / heads);
    Tensor isFuture = ad::ones({context, context}, ad::bool_).triu(1);
    Tensor weights = softmax(scores.masked_fill(isFuture, -INFINITY));
    return merge(ad::einsum("bhqk,bkhd->bqhd", weights, qkv[2]).flatten(2));
  }

  Tensor operator()(Tensor x) const {
    x = x + attend(layer_norm(x));
    return x + down(gelu(up(layer_norm(x))));
  }

  Dense project, merge, up, down;
};

struct Network {
  Tensor positions;
  std::vector<Block> blocks;
  Dense head;
};
} // namespace

static Tensor predict(const Network &network, const Tensor &table,
                      const Tensor &ids) {
  Tensor x = embedding(table, ids, {.sparse = true}) + network.positions;
  for (const Block &block : network.blocks)
    x = block(x);
  return network.head(layer_norm(x));
}

/// Each window predicts itself, a character later.
static Tensor loss(const Network &network, const Tensor &table,
                   const Tensor &windows) {
  Tensor logits = predict(network, table, windows.slice(1, 0, -1));
  return cross_entropy(logits.flatten(0, 1), windows.slice(1, 1).flatten());
}

int main(int argc, char **argv) {
  std::string text =
      "every transformation is a level. one op brings a value into it, "
      "another takes the answer out, and the ops between them are ordinary.";
  Tensor corpus = ad::tensor(std::vector<int>(text.begin(), text.end()));
  ad::set_default_dtype(ad::f32);
  ad::manual_seed(0);
  Tensor table = ad::randn({vocabulary, width});
  auto adam = Adam<Network>::start({0.1 * ad::randn({context, width}),
                                    {Block::make(), Block::make()},
                                    Dense::make(width, vocabulary)});

  auto step = ad::jit([&](const Adam<Network> &adam, const Tensor &table,
                          const Tensor &starts, const Tensor &rate) {
    Tensor windows = corpus[starts + ad::arange(context + 1)];
    auto [value, gradients] =
        ad::value_and_grad<0, 1>(loss)(adam.parameters, table, windows);
    auto &[ofNetwork, ofTable] = gradients;
    return std::tuple(value, adam.next(ofNetwork, 0.01 * rate),
                      table - rate * ofTable);
  });
  train(argc, argv, 500, [&](double rate) {
    Tensor value, starts = ad::randint(0, corpus.size(0) - context, {batch, 1});
    std::tie(value, adam, table) =
        step(std::move(adam), std::move(table), starts, rate);
    return value;
  });

  auto next = ad::jit([&](const Tensor &ids) {
    return predict(adam.parameters, table, ids)(0, -1).argmax();
  });
  std::vector<int> ids(text.begin(), text.begin() + context);
  while (ids.size() < text.size()) {
    std::vector<int> last(ids.end() - context, ids.end());
    ids.push_back(next(ad::tensor(last, {1, context})).item<int>());
  }
  std::puts(std::string(ids.begin(), ids.end()).c_str());
}
