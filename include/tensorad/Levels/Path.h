// One transformation, and the part of the program that it passes through.

#ifndef TENSORAD_LEVELS_PATH_H
#define TENSORAD_LEVELS_PATH_H

#include "tensorad/Dialect/Dependence.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

enum class LevelKind : uint8_t { Forward, Reverse, Batch };

/// One level: the ops of one number and kind that enter it, which share a
/// block, and the ops that leave it.
struct Level {
  Block *block;
  int64_t number;
  LevelKind kind;
  SmallVector<Operation *> entries, exits;

  /// The dependence graph of the block, cut at the exits of this level and at
  /// the detaches that apply to it.
  Dependence getDependence() const;
  /// The values that carry this level: the results of its entries, and all that
  /// depends on them.
  DenseSet<Value> findCarriers(const Dependence &dependence) const;
  /// The values whose tangents or examples the exits take.
  SmallVector<Value> getOutputs() const;
};

/// The active values and ops: those that removing a level must transform. For a
/// derivative they lie between an entry and an exit; for a batch they follow an
/// entry.
class Path {
public:
  explicit Path(const Level &level);

  LevelKind getKind() const { return kind; }
  bool contains(Value value) const { return values.contains(value); }
  /// An op that holds an op of the path, or an exit, is on it too.
  bool contains(Operation *op) const { return ops.contains(op); }

  /// The writes to memory that carry a derivative to an exit. The list is not
  /// updated as the IR changes.
  ArrayRef<MemoryLink> getMemoryLinks() const { return memoryLinks; }
  /// If there are none: the writes that might, through ops whose effects are
  /// unknown.
  ArrayRef<MemoryLink> getUnknownLinks() const { return unknownLinks; }

  /// Puts each copy on the path exactly if its original is.
  void inherit(const IRMapping &copies);
  void erase(Operation *op) { ops.erase(op); }
  void erase(Value value) { values.erase(value); }
  /// Gives `replacement` the place of `value`, which is about to be erased.
  void replace(Value value, Value replacement);

private:
  LevelKind kind;
  DenseSet<Value> values;
  DenseSet<Operation *> ops;
  SmallVector<MemoryLink, 0> memoryLinks, unknownLinks;
};

/// What an op's `ExpandRule` works with. The rewriter stands at the op.
class ExpandEngine : public IRRewriter {
public:
  ExpandEngine(MLIRContext *context, const Path &path)
      : IRRewriter(context), path(path) {}

  const Path &getPath() const { return path; }

private:
  const Path &path;
};

/// Expands the ops on the path of `level` until none is left to expand, and
/// returns the path as it then is.
FailureOr<Path> expandPath(Level &level);

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_PATH_H
