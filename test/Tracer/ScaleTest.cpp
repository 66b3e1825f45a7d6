// Long loops, long graphs and threads.

#include "Testing.h"
#include "tensorad/Runtime/Runtime.h"

#include <barrier>
#include <malloc.h>
#include <pthread.h>
#include <thread>

static int64_t bytesInUse() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd - tensorad_pool_usage().cached;
}

/// Runs `step(rate)` 10,000 times. Once it has warmed up, it must neither
/// compile nor keep memory.
static void expectSteady(const std::function<void(double)> &step) {
  constexpr int steps = 10'000, warmUp = 1'100, bytesOfSlack = 200'000;
  int64_t first = ad::compile_count(), compiles = 0, bytes = 0;
  for (int i = 0; i < steps; ++i) {
    step(0.1 / (1 + (i * 1e-3)));
    if (i == warmUp) {
      compiles = ad::compile_count();
      bytes = bytesInUse();
    }
  }
  EXPECT_LE(compiles - first, 6);
  EXPECT_EQ(ad::compile_count(), compiles);
  EXPECT_LE(bytesInUse(), bytes + bytesOfSlack);
}

static Tensor loss(In w) { return square(w - tensor({1.0, 2.0})).sum(); }

TEST(Training, Imperative) {
  Tensor w = ad::zeros(2).requires_grad_();
  expectSteady([&](double rate) {
    w.zero_grad();
    loss(w).backward();
    ad::no_grad guard;
    w -= rate * w.grad();
  });
  EXPECT_TENSOR(w, {1, 2});
}

TEST(Training, FunctionalAndNeverRead) {
  Tensor w = ad::zeros(2);
  expectSteady([&](double rate) { w = w - rate * ad::grad(loss)(w); });
  EXPECT_TENSOR(w, {1, 2});
}

TEST(Training, Jitted) {
  Tensor w = ad::zeros(2);
  auto ofTensor =
      ad::jit([](In w, In rate) { return w - rate * ad::grad(loss)(w); });
  auto ofNumber =
      ad::jit([](In w, double rate) { return w - rate * ad::grad(loss)(w); });
  expectSteady([&](double rate) { w = ofNumber(ofTensor(w, rate), rate); });
  EXPECT_TENSOR(w, {1, 2});
}

TEST(Training, Sparse) {
  constexpr int rows = 100'000, width = 8;
  Tensor table = ad::ones({rows, width}).requires_grad_(), last;
  ad::Generator generator(0);
  expectSteady([&](double rate) {
    table.zero_grad();
    Tensor ids = ad::randint(0, rows, 4, generator);
    last = embedding(table, ids, {.sparse = true}).sum();
    last.backward();
    ad::no_grad guard;
    table -= rate * table.grad();
  });
  EXPECT_LT(table.mean().item(), 1);
}

TEST(Training, SparseUpdatesCopyNoTableAndKeepHistories) {
  constexpr int rows = 100'000, width = 8;
  Tensor table = ad::ones({rows, width}).requires_grad_();
  std::vector<Tensor> losses;
  auto step = [&] {
    table.zero_grad();
    losses.push_back(
        square(embedding(table, tensor({5, 7, 5}), {.sparse = true})).sum());
    losses.back().backward();
    ad::no_grad guard;
    table -= 0.125 * table.grad();
  };
  step();
  step();
  Tensor unread = table[5] * 1;
  size_t before = tensorad_pool_usage().used;
  for (int i = 0; i < 5; ++i)
    step();
  EXPECT_LT(tensorad_pool_usage().used - before, rows);
  EXPECT_TENSOR(table(5, 0), std::pow(0.5, 7));
  EXPECT_TENSOR(unread, ad::full(width, 0.25));
  table.zero_grad();
  losses[3].backward();
  EXPECT_TENSOR(table.grad().values()[{Slice(), 0}],
                {4 * std::pow(0.5, 3), 2 * std::pow(0.75, 3)});
}

/// Runs `body` on a stack that one frame for each op would overflow.
static void onSmallStack(void (*body)()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{512} << 10);
  auto run = [](void *body) -> void * {
    (*static_cast<void (**)()>(body))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(
      pthread_create(&thread, &attributes, run, static_cast<void *>(&body)), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

constexpr int longCount = 100'000;

static Tensor longChain(Tensor x) {
  for (int i = 0; i < longCount; ++i)
    x = x + 1;
  return x;
}

TEST(LongGraph, IsComputed) {
  onSmallStack([] { EXPECT_TENSOR(longChain(tensor(0.0)), longCount); });
}

TEST(LongGraph, IsDifferentiated) {
  onSmallStack([] {
    Tensor x = tensor(0.0).requires_grad_(), y = longChain(x);
    EXPECT_TENSOR(y, longCount);
    y.backward();
    EXPECT_TENSOR(x.grad(), 1);
  });
}

TEST(LongGraph, IsTransformed) {
  constexpr int trips = 3'000;
  auto f = [](In x, In rate) {
    Tensor y = x;
    for (int i = 0; i < trips; ++i)
      y = y + rate * y - 0 * x;
    return y;
  };
  Tensor x = tensor(2.0), rate = tensor(1e-4);
  double factor = std::pow(1 + 1e-4, trips),
         byRate = 2 * trips * factor / (1 + 1e-4);
  int64_t before = ad::compile_count();
  auto [ofX, ofRate] = ad::jit(ad::grad<0, 1>(f))(x, rate);
  EXPECT_TENSOR(ofX, factor);
  EXPECT_TENSOR(ofRate, byRate);
  EXPECT_TENSOR(ad::jvp(f, {x, rate}, {0 * x, x / 2}).second, byRate);
  EXPECT_TENSOR(ad::vmap(f, {0, None})(tensor({1.0, 2.0}), rate),
                {factor, 2 * factor});
  EXPECT_LT(ad::compile_count() - before, 40);
}

TEST(LongGraph, IsEmittedAndDestroyed) {
  onSmallStack([] {
    EXPECT_GT(ad::to_mlir(ad::grad(longChain), 0.0).size(), longCount);
    EXPECT_TRUE(longChain(tensor(0.0).requires_grad_()).requires_grad());
    Tensor view = ad::ones({1, 2});
    for (int i = 0; i < longCount; ++i)
      view = view.T();
    EXPECT_TENSOR(view, {{1, 1}});
  });
}

/// Both branches are traced, so this never ends.
static Tensor factorial(In n) {
  return ad::cond(
      n > 0, [](In n) { return n * factorial(n - 1); }, ad::ones_like, n);
}

TEST(DeepNest, OfFunctionsIsAnErrorAndNoCrash) {
  onSmallStack([] {
    EXPECT_ERROR(factorial(tensor(3.0)), "ScaleTest.cpp", "out of stack");
    // Each is traced by itself, and so only their program nests.
    constexpr int depth = 20'000;
    std::vector<Function> nest = {cube};
    Tensor x = tensor(1.0).requires_grad_(), y;
    for (int i = 0; i < depth; ++i) {
      nest.emplace_back(ad::jit([&nest, i](In x) { return nest[i](x); }));
      y = nest.back()(x);
    }
    EXPECT_ERROR(y.eval(), "out of stack");
    EXPECT_TENSOR(nest[20](x), 1);
  });
}

TEST(DeepNest, OfWrappersIsAnErrorAndNoCrash) {
  onSmallStack([] {
    Tensor x = tensor(1.0);
    for (int i = 0; i < longCount; ++i)
      x = ad::inner_autograd(x);
    EXPECT_ERROR(x + 1, "out of stack");
  });
}

static void inThreads(const std::function<void(int)> &body) {
  std::vector<std::jthread> threads(4);
  for (int i = 0; i < 4; ++i)
    threads[i] = std::jthread(body, i);
}

TEST(Threads, TraceAtOnce) {
  Tensor shared = ad::ones({}) * 2;
  inThreads([&](int number) {
    for (int i = 0; i < 200; ++i) {
      ad::set_grad_enabled mode(number % 2 == 0);
      Tensor x = tensor(1.0 * i).requires_grad_(), y = shared * x;
      EXPECT_EQ(y.requires_grad(), number % 2 == 0);
      auto f = [&](In x) { return shared * pow(x, number + 1); };
      EXPECT_EQ(ad::grad(f)(1.0).item(), 2 * (number + 1));
    }
  });
}

TEST(Threads, DetachOneTensorAtOnce) {
  std::vector<Tensor> shared;
  std::vector<std::array<Tensor, 4>> detached(200);
  shared.reserve(detached.size());
  while (shared.size() < detached.size())
    shared.push_back(tensor(1.0));
  std::barrier start(4);
  inThreads([&](int number) {
    for (size_t i = 0; i < shared.size(); ++i) {
      start.arrive_and_wait();
      detached[i][number] = shared[i].detach();
      EXPECT_EQ(shared[i].item(), 1);
    }
  });
  for (size_t i = 0; i < shared.size(); ++i) {
    shared[i].zero_();
    for (In alias : detached[i])
      EXPECT_EQ(alias.item(), 0);
  }
}

TEST(Threads, ShareAJittedFunction) {
  Tensor offset = ad::ones({}) * 5;
  auto f = ad::jit([&](In x) { return ad::grad(cube)(x) + offset; });
  offset.eval();
  int64_t before = ad::compile_count();
  inThreads([&](int number) {
    for (int i = 0; i < 5'000; ++i)
      ASSERT_EQ(f(1.0 * (number + i)).item(),
                (3.0 * (number + i) * (number + i)) + 5);
  });
  EXPECT_EQ(ad::compile_count(), before + 1);
}
