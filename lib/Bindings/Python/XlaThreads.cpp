#include "XlaThreads.h"
#include "Execution/OpenMPStandIns.h"

#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace mlir::tad::python {

namespace {
/// One thread's share of a parallel region.
struct Task {
  void (*body)(void *) = nullptr;
  void *data = nullptr;
  int number = 0;
  int count = 1;
};
} // namespace

/// How long a helper waits for the next kernel, before it goes back to XLA.
constexpr std::chrono::microseconds patience{300};

/// Null inside a region, so that one nested in it is serial.
constinit static thread_local XlaThreads *currentCall = nullptr;
constinit static thread_local Task currentTask;

static void runTask(const Task &task) {
  llvm::SaveAndRestore<XlaThreads *> call(currentCall, nullptr);
  llvm::SaveAndRestore outer(currentTask, task);
  task.body(task.data);
}

/// The task of one number in each region of a call. The same helper takes them
/// all, and so finds its rows of the last kernel's results in its cache.
struct alignas(64) XlaThreads::Part {
  enum class State : uint8_t { Idle, Ready, Running, Closed };

  /// Runs the task, unless there is none or another thread has taken it.
  bool tryToRun() {
    State ready = State::Ready;
    if (state != ready || !state.compare_exchange_strong(ready, State::Running))
      return false;
    runTask(task);
    state = State::Idle;
    return true;
  }

  void help() {
    using Clock = std::chrono::steady_clock;
    Clock::time_point lastRun = Clock::now();
    while (state != State::Closed && Clock::now() - lastRun < patience) {
      if (tryToRun())
        lastRun = Clock::now();
      else
        std::this_thread::yield();
    }
    hasHelper = false;
  }

  /// The caller writes it only while the state is `Idle`.
  Task task;
  std::atomic<State> state = State::Idle;
  std::atomic<bool> hasHelper = false;
};

llvm::StringMap<void *>
XlaThreads::getSymbols(llvm::ArrayRef<std::string> imports) {
  return OpenMPStandIns<XlaThreads>::get(imports);
}

XlaThreads::XlaThreads(const xla::CallFrame &frame) : frame(frame) {
  assert(!currentCall && "compiled code does not call XLA");
  currentCall = this;
}

XlaThreads::~XlaThreads() {
  currentCall = nullptr;
  for (const std::shared_ptr<Part> &part : parts)
    part->state = Part::State::Closed;
}

int XlaThreads::getThreadNum() { return currentTask.number; }

int XlaThreads::getNumThreads() { return currentTask.count; }

void XlaThreads::requestHelper(const std::shared_ptr<Part> &part) {
  if (part->hasHelper.exchange(true))
    return;
  using Owner = std::shared_ptr<Part>;
  auto help = [](void *data) {
    std::unique_ptr<Owner> owner(static_cast<Owner *>(data));
    (*owner)->help();
  };
  auto *owner = new Owner(part);
  xla::TaskRequest request{
      .context = frame.context, .task = help, .data = owner};
  // XLA may have no pool, and the caller then runs every part.
  if (xla::Error *error = frame.api->scheduleTask(&request)) {
    xla::DestroyRequest destroy{.error = error};
    frame.api->destroyError(&destroy);
    delete owner;
  }
}

void XlaThreads::run(void (*body)(void *), void *data, unsigned threads) {
  XlaThreads *call = currentCall;
  if (!call || threads <= 1)
    return runTask({body, data});
  while (call->parts.size() < threads - 1)
    call->parts.push_back(std::make_shared<Part>());
  auto parts = llvm::ArrayRef(call->parts).take_front(threads - 1);
  auto count = static_cast<int>(threads);
  for (auto [index, part] : llvm::enumerate(parts)) {
    part->task = {body, data, static_cast<int>(index) + 1, count};
    part->state = Part::State::Ready;
    call->requestHelper(part);
  }
  runTask({body, data, 0, count});
  for (const std::shared_ptr<Part> &part : llvm::reverse(parts))
    part->tryToRun();
  for (const std::shared_ptr<Part> &part : parts)
    while (part->state != Part::State::Idle)
      std::this_thread::yield();
}

} // namespace mlir::tad::python
