// The lazy graph.

#ifndef TENSORAD_LIB_TRACER_GRAPH_GRAPH_H
#define TENSORAD_LIB_TRACER_GRAPH_GRAPH_H

#include "Operation.h"
#include "tensorad/Runtime/Fork.h"

#include <atomic>
#include <mutex>

namespace tensorad::detail {

struct Accumulator;
struct Node;
using Value = std::shared_ptr<Node>;
using Values = std::vector<Value>;

/// The run of a transformed function, or of the body of a branch or a loop.
struct Scope {
  enum Kind : uint8_t {
    Derivative,
    Batch,
    // The rest also hold what is computed in them from constants alone.
    Checkpoint,
    Custom,
    Branch,
    Loop,
    Export,
    Jit
  };
  Kind kind;
  Site site;
  uint64_t stamp;
  Scope *parent;
  std::atomic<bool> isOpen = true;
};

struct ThreadState {
  Scope *scope = nullptr;
  /// False under `no_grad`.
  bool recordsTape = true;
  /// True under a `no_grad` that is inside the innermost scope.
  bool stopsLevels = false;
  bool isInWrapperHook = false;
};
inline ThreadState &thisThread() {
  constinit static thread_local ThreadState state;
  return state;
}

/// Numbers that grow with time, to tell what was made inside a scope.
uint64_t nextStamp();
uint64_t currentStamp();

/// Guards the `op`, `inputs` and `data` of every node that others can reach:
/// evaluation replaces the first two by the third.
class GraphMutex {
public:
  /// The holder may let forks happen, while it runs a program. So unlike a
  /// `ForkSafeMutex`, this does not block them while it waits for the holder.
  void lock() {
    mutex.lock();
    runtime::blockForks();
  }
  void unlock() {
    runtime::unblockForks();
    mutex.unlock();
  }
  /// In the child of a fork, takes the lock from a thread that is gone.
  void reset() { std::construct_at(&mutex); }

private:
  std::mutex mutex;
};
GraphMutex &graphMutex();

/// For the destructor of what `items` may own more of. The outermost call lets
/// go of the items of all the others, so that a long chain does not recurse.
template <typename T>
void releaseFlat(std::vector<T> &items) {
  constinit static thread_local std::vector<T> *orphans = nullptr;
  if (items.empty())
    return;
  if (orphans) {
    for (T &item : items)
      orphans->push_back(std::move(item));
    return;
  }
  orphans = &items;
  while (!items.empty()) {
    [[maybe_unused]] T last = std::move(items.back());
    items.pop_back();
  }
  orphans = nullptr;
}

struct Node {
  Node() = default;
  Node(const Node &) = delete;
  Node &operator=(const Node &) = delete;
  ~Node();

  bool isReady() const { return hasData.load(std::memory_order_acquire); }
  bool isDifferentiated() const {
    return isActive || requiresGrad || !levels.empty();
  }
  /// Whether the inputs must stay when the value is known.
  bool needsHistory() const {
    return scope || isSparse || !levels.empty() || (requiresGrad && !isLeaf);
  }
  /// Whether the value would change with memory that someone else owns.
  bool readsBorrowed() const {
    return isBorrowed || (followsBorrowed && !isReady());
  }
  bool carries(int level) const;

  Type type;
  std::shared_ptr<const Operation> op;
  Values inputs;
  Buffer data;
  std::atomic<bool> hasData = false;
  Location at = {{}, nullptr, 0};
  uint64_t stamp = 0;
  /// The length of the longest path of ops that are yet to be done.
  int64_t depth = 0;

  /// An op with several results is a node that stands for all, and a node with
  /// no op for each, which has that one as its input.
  std::vector<std::weak_ptr<Node>> results;
  size_t resultNumber = 0;

  /// The innermost scope whose parameters this depends on.
  std::shared_ptr<const Scope> scope;
  /// The explicit forward levels that this carries, ascending.
  std::vector<int> levels;
  /// The level that `make_dual` enters here, or -1.
  int enteredLevel = -1;
  /// Where the gradient goes, for a leaf and after `retain_grad`.
  std::weak_ptr<Accumulator> accumulator;

  bool isParameter = false;
  /// Depends on a parameter that has no one value.
  bool isAbstract = false;
  /// Depends on a parameter that may be differentiated.
  bool isActive = false;
  bool requiresGrad = false;
  bool isLeaf = false;
  /// Zero but for some rows, and to be kept so.
  bool isSparse = false;
  /// A C++ number of the user's, which may differ next time.
  bool isNumber = false;
  /// A number that is part of the structure.
  bool isConstant = false;
  /// Not worth storing on the way to another value, though its op is costly.
  bool isRecomputed = false;
  bool isBorrowed = false;
  bool followsBorrowed = false;
};

Types typesOf(const Values &values);
Value makeData(const Type &type, Buffer data);
/// Throws if `value` belongs to a scope that has ended.
void checkInScope(const Node &value);
/// Whether `value` could be computed now, and is part of no trace.
bool isEager(const Node &value);

/// Records an op. Its result is differentiated as its inputs are.
Value record(Operation op, Type type, Values inputs);
Values recordMany(Operation op, const Types &types, Values inputs);

/// A new node with the value of the first input.
Value alias(Values inputs);
/// `x`, in a node of its own if a gradient could be asked for by either.
Value rename(const Value &x);
Value detach(const Value &x);
/// `x` as a constant, but for the explicit forward levels of its own scope.
Value detachKeepingLevels(const Value &x);
/// Whether `no_grad` applies to `x`.
bool isStopped(const Node &x);
/// `x`, or if it `isStopped`, `detachKeepingLevels` of it.
Value applyGradMode(Value x);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_GRAPH_H
