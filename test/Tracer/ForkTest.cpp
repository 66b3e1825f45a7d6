// A child that is forked while other threads use the tracer can use it too.

#include "Testing.h"

#include <atomic>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

/// Forks `count` times, while two threads repeat `work`. Each child does the
/// same work once, and checks it. Each call gets a number of its own.
static void forkDuring(int count, const std::function<bool(int)> &work) {
  std::atomic<int> next = 1;
  std::atomic<bool> isDone = false;
  auto repeat = [&] {
    while (!isDone)
      EXPECT_TRUE(work(next++));
  };
  std::thread first(repeat), second(repeat);
  int status = 0;
  for (int i = 0; i < count && status == 0; ++i) {
    pid_t child = fork();
    if (child == 0) {
      // A deadlock ends in a signal.
      alarm(60);
      // The last number is one that a thread may have been compiling for.
      _exit(work(std::max(next - 1, 1)) ? 0 : 1);
    }
    waitpid(child, &status, 0);
  }
  isDone = true;
  first.join();
  second.join();
  EXPECT_EQ(status, 0);
}

TEST(Fork, WhileOthersCompile) {
  forkDuring(
      6, [](int n) { return (ad::ones(n) * 2).sum().item<int>() == 2 * n; });
}

TEST(Fork, WhileOthersCallAJittedFunction) {
  Tensor weight = tensor(3.0);
  auto scale = ad::jit([&](In x) { return x * weight; });
  forkDuring(40, [&](int) {
    double x = ad::rand({}).item<double>();
    return scale(tensor(x)).item<double>() == 3 * x;
  });
}

// The graph stays locked while a program overwrites its input.
TEST(Fork, WhileOthersOverwriteOnThreads) {
  ad::set_num_threads(2);
  forkDuring(10, [](int) {
    Tensor x = ad::zeros(1 << 18).eval();
    x = ad::cos(x);
    return x.eval()[-1].item<double>() == 1;
  });
  ad::set_num_threads(0);
}
