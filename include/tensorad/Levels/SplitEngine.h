// Separates the linear ops of a linearized program from the primal ones.

#ifndef TENSORAD_LEVELS_SPLITENGINE_H
#define TENSORAD_LEVELS_SPLITENGINE_H

#include "tensorad/Dialect/Utils/ErasureListener.h"
#include "tensorad/Levels/Linearity.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// How the linear ops of a block get the primal values that they use.
struct Residuals {
  /// What the primal op must hand over.
  SetVector<Value> stored;
  /// The primal ops that the linear op runs again, from what is stored.
  DenseSet<Operation *> recomputed;
};

/// A tape, or a position in one, that every loop and branch around its writer
/// must pass on, so that a whole nest of loops writes one tape.
struct ThreadedValue {
  /// Defined before the nest. Within it, this stands for the value on entry
  /// until a loop around the use has been split, and so has an argument for it.
  Value initial;
  /// The value after the last op that has been split.
  Value current;
  /// For a tape: what the linear ops read until the nest has a result for it.
  Value final;
};

/// Turns each op that computes both primals and tangents into two ops.
///
///   y, dy = f(x, dx)   becomes   y, saved = f(x); dy = g(saved, dx)
///
/// A linear op may still recompute primal values in its regions.
class SplitEngine : private ErasureListener, public IRRewriter {
public:
  SplitEngine(Linearity &linearity, MLIRContext *context)
      : IRRewriter(context, this), linearity(linearity) {}

  /// Splits the ops of `block`, those in their regions first.
  LogicalResult split(Block &block);

  Linearity &getLinearity() { return linearity; }

  /// What the choice between storing and recomputing favours.
  enum class Economy : uint8_t {
    /// Store the fewest bytes that spare every loop and reduction a second run.
    Time,
    /// Recompute whatever can be.
    Memory
  };

  /// Chooses which primal values of `block` to store and which to recompute.
  /// The ops in `block` must be split already, and `yielded` are the values
  /// that its linear part yields. Values from outside the block need no
  /// storing, and neither does `counter`, a loop's induction variable or null.
  /// But a branch stores the large loop state that it needs, which the loop
  /// would otherwise store on the trips that take another branch too.
  Residuals planResiduals(Block &block, ValueRange yielded, Value counter,
                          Economy economy);

  /// Moves the linear ops of `block` to the insertion point, among copies of
  /// the recomputed ones. `mapping` has the stored values and the arguments.
  void moveLinearOps(Block &block, const Residuals &residuals,
                     IRMapping &mapping);

  /// Replaces the linear results of `op` by `tangents`, and the others by the
  /// first of `primals`, each in order, and erases `op`.
  void replaceSplitOp(Operation *op, ValueRange primals, ValueRange tangents);

  /// Erases the linear arguments of `block`, which must have no uses left.
  void eraseLinearArguments(Block &block);

  /// The outermost loop around the op that is being split, or that op, or null.
  Operation *getOutermostLoop() const { return outermostLoop; }

  /// Whether `value` is a tensor that is too large to store on a trip that does
  /// not use it.
  static bool isLarge(Value value);

  /// Leaves `value` for the op around its `current` to pass on.
  void thread(const ThreadedValue &value) { threaded.push_back(value); }
  /// Takes what the ops of `block` have left.
  SmallVector<ThreadedValue> takeThreaded(Block &block);

private:
  void forgetValue(Value value) override { linearity.erase(value); }
  bool isLoopState(Value tensor) const;
  bool readsLoopState(Operation *op, const SetVector<Value> &needed) const;

  Linearity &linearity;
  Operation *outermostLoop = nullptr;
  SmallVector<ThreadedValue> threaded;
};

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_SPLITENGINE_H
