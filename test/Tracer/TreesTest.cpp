// Trees that are paired must agree in all but their tensors.

#include "Testing.h"

#include <cstring>
#include <map>
#include <unordered_map>

// A program may declare these itself, which an alias would not allow.
namespace tensorad::detail {
struct Outline;
struct Speller;
} // namespace tensorad::detail

namespace {
struct Timed {
  Tensor x;
  double time;
};

struct Padded {
  char flag;
  double rate;
};

struct WithArray {
  int sizes[2];
};

using Named = std::map<std::string, Tensor>;
using Hashed = std::unordered_map<std::string, Tensor>;
} // namespace

static Padded makePadded(int filling, double rate) {
  Padded padded{};
  std::memset(&padded, filling, sizeof(padded));
  padded.flag = 1;
  padded.rate = rate;
  return padded;
}

// An error is expected at the line of its statement, so each stays on one.
// clang-format off

TEST(Trees, KeepTheirConstantsInControlFlow) {
  Timed start{tensor(0.0), 0};
  auto tick = [](const Timed &s) { return Timed{s.x + s.time, s.time + 1}; };
  auto wait = [](const Timed &s) { return Timed{s.x + 1, s.time}; };
  auto isEarly = [](const Timed &s) { return s.x < 3; };
  const char *advice = "make that member a tensor";
  EXPECT_MISUSE(ad::for_loop(0, 3, [&](In, const Timed &s) { return tick(s); }, start), "for_loop", advice);
  EXPECT_MISUSE(ad::while_loop(isEarly, tick, start), "while_loop", advice);
  EXPECT_MISUSE(ad::scan([&](const Timed &s, In x) { return std::pair(tick(s), x); }, start, 3), "scan", advice);
  EXPECT_MISUSE(ad::cond(tensor(true), tick, wait, start), "cond", advice);
  EXPECT_TENSOR(ad::while_loop(isEarly, wait, start).x, 3);
}

TEST(Trees, CompareConstantsByValue) {
  auto branch = [](int filling, double rate) {
    return [=] { return std::tuple(tensor(rate), makePadded(filling, rate), WithArray{{1, 2}}, std::string("name")); };
  };
  EXPECT_TENSOR(std::get<0>(ad::cond(tensor(true), branch(0, 2), branch(1, 2))), 2);
  EXPECT_MISUSE(ad::cond(tensor(true), branch(0, 2), branch(0, 3)), "not a tensor");
}

TEST(Trees, PairUnorderedMapsByKey) {
  Hashed a, b;
  a["x"] = tensor(1.0);
  b["y"] = a["y"] = tensor(2.0);
  b["x"] = a["x"];
  EXPECT_TENSOR(ad::tree_map(ad::sub, a, b).at("x"), 0);
  EXPECT_TENSOR(ad::jvp([](const Hashed &m) { return m.at("x"); }, a, b).second, 1);
  EXPECT_TENSOR(ad::for_loop(0, 1, [&](In, const Hashed &) { return b; }, a).at("x"), 1);
}

TEST(Trees, MustHaveTheSameKeysAndSizes) {
  Tensor one = tensor(1.0);
  Named a{{"x", one}}, b{{"y", one}};
  auto same = [](const Named &m) { return m; };
  auto other = [&](const Named &) { return b; };
  EXPECT_MISUSE(ad::tree_map(ad::add, a, b), "tree_map", "keys: {x} and {y}");
  EXPECT_MISUSE(ad::jvp(same, a, b), "jvp", "keys");
  EXPECT_MISUSE(ad::vjp(same, a).second(b), "vjp", "keys");
  EXPECT_MISUSE(ad::cond(tensor(true), same, other, a), "cond", "keys");
  EXPECT_MISUSE(ad::for_loop(0, 1, [&](In, const Named &) { return b; }, a), "for_loop", "keys");
  EXPECT_MISUSE(ad::custom_jvp(same, [&](const Named &, const Named &) { return b; })(a), "custom_jvp", "keys");
  std::vector<std::vector<Tensor>> left = {{one, one}, {one}}, right = {{one}, {one, one}};
  EXPECT_MISUSE(ad::tree_map(ad::add, left, right), "different sizes");
  EXPECT_MISUSE(ad::tree_map(ad::add, left[0], left[1]), "different counts");
}

TEST(Trees, AreMappedInAnyNumber) {
  Named a{{"x", tensor(1.0)}}, b{{"y", tensor(1.0)}};
  auto sum = [](const auto &...each) { return (each + ...); };
  auto update = [](Tensor &x, In p, In q, In r, In s) { x += p + q + r + s; };
  EXPECT_TENSOR(ad::tree_map(sum, a, a, a, a, a, a).at("x"), 6);
  ad::tree_map(update, a, a, a, a, a);
  EXPECT_TENSOR(ad::tree_map(ad::neg, a).at("x"), -5);
  EXPECT_MISUSE(ad::tree_map(sum, a, a, a, a, a, b), "tree_map", "keys");
  EXPECT_MISUSE(ad::tree_map(update, a, a, a, a, b), "tree_map", "keys");
}

TEST(Trees, HideNoTensorBehindAPointer) {
  Timed timed{tensor(5.0), 3};
  auto first = [](const auto &both) { return both.first * 2; };
  auto slope = [&](const auto &pointer) { return ad::grad(first)(std::pair(tensor(1.0), pointer)).first; };
  struct Borrower {
    Tensor *weight;
  };
  EXPECT_ERROR(slope(std::make_shared<Tensor>(timed.x)), "TreesTest.cpp", "cannot be found");
  EXPECT_ERROR(slope(std::make_shared<Timed>(timed)), "cannot be found");
  EXPECT_ERROR(slope(&timed), "cannot be found");
  EXPECT_ERROR(slope(Borrower{&timed.x}), "cannot be found");
  EXPECT_TENSOR(slope(std::make_shared<std::string>("name")), 2);
  EXPECT_TENSOR(slope(&cube), 2);
}

TEST(Trees, KeepTheNamesOfOutlineH) {
  using namespace ad::detail;
  std::map<int, Tensor> first = {{1, tensor(1.0)}}, second = {{2, tensor(1.0)}};
  EXPECT_EQ(Outline(first).numTensors, 1U);
  EXPECT_ERROR(checkOutlines({"test", {}}, Outline(first), Outline(second), true),
               "different keys");

  Outline visited(0);
  walk(first, [](Tensor &) {}, Outline::Visitor{.outline = visited});
  EXPECT_EQ(visited.keys, std::vector<std::string>{"1 "});
  EXPECT_EQ(visited.starts, std::vector<size_t>{0});

  std::string text;
  bool hasOpaque = false;
  Speller{.text = text, .hasOpaque = hasOpaque}(2.5);
  spellNumber(text, 3);
  spellBytes(text, "A", 1);
  EXPECT_EQ(text, "2.5 3 65 ");
}
