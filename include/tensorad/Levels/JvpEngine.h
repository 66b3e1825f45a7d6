// Pushes tangents along a path: forward mode, and the first step of reverse.

#ifndef TENSORAD_LEVELS_JVPENGINE_H
#define TENSORAD_LEVELS_JVPENGINE_H

#include "tensorad/Dialect/Utils/ErasureListener.h"
#include "tensorad/Levels/Path.h"

namespace mlir::tad {

class LevelRemover;

/// Adds, after each op on the path, the ops that compute its tangents.
///
///   y = f(x)   becomes   y = f(x); dy = f'(x) dx
///
/// A rule builds with the engine, which stands just after the rule's op. A zero
/// tangent is a null value, so that no op is spent on it. A rule that erases
/// or replaces ops should do that with the engine too.
class JvpEngine : private ErasureListener, public RewriterBase {
public:
  JvpEngine(Path &path, LevelRemover &remover, MLIRContext *context)
      : RewriterBase(context, this), path(path), remover(remover) {}

  /// Removes a forward level, or linearizes a reverse level. The latter keeps
  /// each `tad.backward`, with placeholders for the tangents of its `wrt`
  /// values and, for its outputs, the tangents that are computed from those.
  LogicalResult run(const Level &level);

  /// Differentiates the ops of `block` that are on the path.
  LogicalResult differentiate(Block &block);

  Value getTangent(Value primal) const { return tangents.lookup(primal); }
  Value getTangentOrZero(Value primal);
  /// Both must be defined where the engine stands. The tangent may be null.
  void setTangent(Value primal, Value tangent);

  /// Prepares copies of ops for being differentiated: each is on the path
  /// exactly if its original is, and starts without a tangent.
  void adopt(const IRMapping &copies);

  /// Gives the first results of `replacement` the place of those of `op`, and
  /// erases `op`.
  void replaceOp(Operation *op, Operation *replacement) override;
  void replaceOp(Operation *op, ValueRange replacements) override;

  /// Makes the level fail once the current rule returns. It is for a rule that
  /// returns nothing and has reported an error.
  void abort() { isAborted = true; }

  /// Whether the tangents are computed only to be transposed.
  bool isLinearizing() const { return path.getKind() == LevelKind::Reverse; }
  Path &getPath() { return path; }
  LevelRemover &getRemover() { return remover; }

private:
  void forgetValue(Value value) override;
  void forgetOp(Operation *op) override;
  void notifyOperationInserted(Operation *op, InsertPoint previous) override;
  LogicalResult differentiate(Operation *op);
  void enter(Operation *entry);
  void leave(Operation *exit);

  Path &path;
  LevelRemover &remover;
  DenseMap<Value, Value> tangents;
  DenseSet<Operation *> entries, exits;
  bool isAborted = false;
};

/// Reports that `op` stands on a derivative's path and has no rule.
InFlightDiagnostic emitMissingRule(Operation *op);

/// Reports that a derivative needs a zero or a sum of `type`, which has none.
InFlightDiagnostic emitMissingTangents(Location loc, Type type);

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_JVPENGINE_H
