// Separates the linear ops of a linearized program from the primal ones.

#ifndef TENSORAD_LEVELS_SPLITENGINE_H
#define TENSORAD_LEVELS_SPLITENGINE_H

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

/// Turns each op that computes both primals and tangents into two ops.
///
///   y, dy = f(x, dx)   becomes   y, saved = f(x); dy = g(saved, dx)
///
/// A linear op may still recompute primal values in its regions.
class SplitEngine : public IRRewriter {
public:
  SplitEngine(Linearity &linearity, MLIRContext *context)
      : IRRewriter(context), linearity(linearity) {}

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

  /// Plans the residuals of `block`, which is split already. The linear op
  /// yields `yielded`. It knows what is defined outside the block, and a loop's
  /// `counter`, which may be null.
  Residuals planResiduals(Block &block, ValueRange yielded, Value counter,
                          Economy economy);

  /// Moves the linear ops of `block` to the insertion point, among copies of
  /// the recomputed ones. `mapping` has the stored values and the arguments.
  void moveLinearOps(Block &block, const Residuals &residuals,
                     IRMapping &mapping);

  /// Erases `op`. Its linear results give way to `tangents`, and the others to
  /// the first of `primals`, each in order.
  void replaceSplitOp(Operation *op, ValueRange primals, ValueRange tangents);

private:
  bool readsLoopState(Operation *op) const;

  Linearity &linearity;
  /// The outermost loop around the op that is being split, or that op.
  Operation *outermostLoop = nullptr;
};

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_SPLITENGINE_H
