// Which values are linear in the inputs of a transposition.

#ifndef TENSORAD_LEVELS_LINEARITY_H
#define TENSORAD_LEVELS_LINEARITY_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::tad {

/// The linear values of a linearized program: the placeholders for its input
/// tangents, and all that is computed from them. The other values are primal.
class Linearity {
public:
  /// `customRule` is the call whose rule is being transposed, if any. The JVP
  /// engine's output is linear by construction, but a user's must be checked.
  Linearity(DenseSet<Value> values, Operation *customRule)
      : values(std::move(values)), customRule(customRule) {}

  bool contains(Value value) const { return values.contains(value); }
  void insert(Value value) { values.insert(value); }
  /// For a value that is about to be destroyed. `SplitEngine` does this for
  /// all that is erased through it.
  void erase(Value value) { values.erase(value); }

  /// Whether `op` defines a linear value or uses one, in its regions too.
  bool isLinear(Operation *op) const;

  /// The linear values that the regions of `op` use from outside it.
  SmallVector<Value> getCaptured(Operation *op) const;

  bool isCustomRule() const { return customRule; }
  LogicalResult emitNotLinear(Operation *op) const;

private:
  DenseSet<Value> values;
  Operation *customRule;
};

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_LINEARITY_H
