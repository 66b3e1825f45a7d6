// Removes the levels of a module's functions, callees first.

#ifndef TENSORAD_LEVELS_REMOVELEVELS_H
#define TENSORAD_LEVELS_REMOVELEVELS_H

#include "tensorad/Levels/Path.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

class LevelRemover {
public:
  /// With `only`, removal stops in each function at the first level, from the
  /// highest down, that is of another kind.
  explicit LevelRemover(std::optional<LevelKind> only = std::nullopt)
      : only(only) {}

  /// Checks and removes the levels of `function`, and of those that it names.
  LogicalResult run(func::FuncOp function);

  /// The private function that is `original` transformed in the way that `key`
  /// identifies. The first request makes it: `buildBody` fills its entry block,
  /// with levels, which are then removed. Requests made meanwhile get the
  /// unfinished function, which is what lets a recursion end.
  FailureOr<func::FuncOp> getVariant(
      func::FuncOp original, StringRef suffix, Attribute key, FunctionType type,
      function_ref<SmallVector<Value>(OpBuilder &, ValueRange)> buildBody);

  /// Reports a derivative on `path` that passes through memory, or that may.
  LogicalResult checkMemory(const Path &path);

private:
  LogicalResult removeOwnLevels(func::FuncOp function);

  std::optional<LevelKind> only;
  DenseSet<Operation *> visited;
  DenseMap<std::pair<Operation *, Attribute>, func::FuncOp> variants;
  /// The writers that a warning has named already.
  DenseSet<Location> warnedWriters;
};

/// Whether `root` holds an op that enters, leaves or detaches from a level.
bool holdsLevels(Operation *root);

/// Reports, at `user`, why the body of `function` cannot be copied there.
LogicalResult checkInlinable(Operation *user, func::FuncOp function);

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_REMOVELEVELS_H
