#include "tensorad/Runtime/Runtime.h"

#include <gtest/gtest.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

constexpr size_t mebibyte = size_t{1} << 20;

static size_t getUsed() { return tensorad_pool_usage().used; }

TEST(Pool, AlignsAndReusesBlocks) {
  for (size_t bytes : {0, 1, 64, 65, 1025, 20000, 3000000}) {
    void *block = tensorad_pool_alloc(bytes);
    EXPECT_EQ(std::bit_cast<uintptr_t>(block) % 64, 0U);
    std::memset(block, 0xff, bytes);
    tensorad_pool_free(block);
    EXPECT_EQ(tensorad_pool_alloc(bytes), block);
    tensorad_pool_free(block);
  }
}

TEST(Pool, WastesAtMostAnEighth) {
  for (size_t bytes = 1000; bytes < 256 * mebibyte; bytes += bytes / 3) {
    void *block = tensorad_pool_alloc(bytes);
    EXPECT_GE(getUsed(), bytes);
    EXPECT_LE(getUsed(), bytes + (bytes / 8));
    tensorad_pool_free(block);
  }
}

TEST(Pool, DoesNotHoardGrowingSizes) {
  tensorad_pool_trim();
  for (size_t bytes = mebibyte; bytes <= 256 * mebibyte; bytes += mebibyte)
    tensorad_pool_free(tensorad_pool_alloc(bytes));
  EXPECT_LE(tensorad_pool_usage().cached, (384 + 16) * mebibyte);
  tensorad_pool_trim();
  EXPECT_EQ(tensorad_pool_usage().cached, 0U);
}

TEST(Pool, RefusesImpossibleSizes) {
  EXPECT_EQ(tensorad_pool_alloc(SIZE_MAX), nullptr);
  EXPECT_EQ(tensorad_pool_alloc(size_t{1} << 47), nullptr);
}

TEST(Pool, TakesBlocksBackFromOtherThreads) {
  std::vector<std::thread> threads;
  for (size_t t = 0; t < 4; ++t) {
    std::vector<void *> blocks(2000);
    for (size_t i = 0; i < blocks.size(); ++i)
      blocks[i] = tensorad_pool_alloc(i * 17);
    threads.emplace_back([blocks] {
      for (void *block : blocks) {
        tensorad_pool_free(block);
        tensorad_pool_free(tensorad_pool_alloc(40000));
      }
    });
  }
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(getUsed(), 0U);
}

TEST(Pool, WorksInTheChildOfAFork) {
  auto usePool = [] { tensorad_pool_free(tensorad_pool_alloc(mebibyte)); };
  std::atomic<bool> isDone = false;
  std::thread other([&] {
    while (!isDone)
      usePool();
  });
  int status = 0;
  for (int i = 0; i < 100 && status == 0; ++i) {
    pid_t child = fork();
    if (child == 0) {
      // A deadlock ends in a signal.
      alarm(60);
      usePool();
      _exit(0);
    }
    waitpid(child, &status, 0);
  }
  isDone = true;
  other.join();
  EXPECT_EQ(status, 0);
}

TEST(Call, FreesWhatAFailedCallHeld) {
  auto body = [](void *) {
    tensorad_malloc(100);
    tensorad_free(tensorad_malloc(200));
    tensorad_malloc(mebibyte);
    tensorad_fail("stop");
  };
  EXPECT_STREQ(tensorad_call(body, nullptr), "stop");
  EXPECT_EQ(getUsed(), 0U);
}

TEST(Call, FailsWhenMemoryCannotBeHad) {
  auto body = [](void *) { tensorad_malloc(size_t{1} << 60); };
  EXPECT_STREQ(
      tensorad_call(body, nullptr),
      "error: out of memory: cannot allocate 1152921504606846976 bytes");
}

TEST(Call, KeepsOnlyClaimedBlocks) {
  auto body = [](void *data) {
    void *block = *static_cast<void **>(data) =
        tensorad_aligned_alloc(4096, 64);
    tensorad_malloc(64);
    EXPECT_TRUE(tensorad_claim(block));
    EXPECT_FALSE(tensorad_claim(block));
  };
  void *block = nullptr;
  EXPECT_EQ(tensorad_call(body, static_cast<void *>(&block)), nullptr);
  EXPECT_EQ(std::bit_cast<uintptr_t>(block) % 4096, 0U);
  EXPECT_EQ(getUsed(), 64U);
  tensorad_pool_free(block);
}

TEST(Call, Nests) {
  auto outer = [](void *) {
    auto inner = [](void *) { tensorad_fail("inner"); };
    EXPECT_STREQ(tensorad_call(inner, nullptr), "inner");
    tensorad_fail("outer");
  };
  EXPECT_STREQ(tensorad_call(outer, nullptr), "outer");
}

TEST(Call, DoesNotTakeACoroutineForAnOverflow) {
  static const char *error = "it did not run";
  std::vector<char> stack(mebibyte);
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack.ss_sp = stack.data();
  coroutine.uc_stack.ss_size = stack.size();
  coroutine.uc_link = &caller;
  auto body = [] {
    error = tensorad_call([](void *) { tensorad_check_stack(); }, nullptr);
  };
  makecontext(&coroutine, body, 0);
  swapcontext(&caller, &coroutine);
  EXPECT_STREQ(error, nullptr);
}

TEST(BFloat16, RoundsOnceToEven) {
  auto bits = [](float narrow) { return std::bit_cast<uint32_t>(narrow); };
  EXPECT_EQ(bits(tensorad_float_to_bf16(1 + 0x1p-8F)), 0x3f80U);
  EXPECT_EQ(bits(tensorad_float_to_bf16(1 + 0x3p-8F)), 0x3f82U);
  EXPECT_EQ(bits(tensorad_double_to_bf16(1 + 0x1p-8 + 0x1p-40)), 0x3f81U);
}
