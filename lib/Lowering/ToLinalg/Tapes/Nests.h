// Transformations of a nest: a loop of `scf`, with the loops and branches in
// it.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_TAPES_NESTS_H
#define TENSORAD_LIB_LOWERING_TOLINALG_TAPES_NESTS_H

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tad {

/// Whether `op` is a sequential loop or a branch of `scf`, with no region of
/// several blocks.
bool isLoopOrBranch(Operation *op);

/// The part of a nest that some of its ops depend on, for their operands and
/// for how often they run.
class NestSlice {
public:
  /// With `takesAllBranches` it leaves out the conditions of branches. A copy
  /// then runs every region of a branch, and keeps the largest of its results.
  explicit NestSlice(Operation *root, bool takesAllBranches = false)
      : root(root), takesAllBranches(takesAllBranches) {
    add(root);
  }

  void add(Operation *op);
  bool contains(Operation *op) const { return ops.contains(op); }

  /// Whether a copy computes the same as the nest, however each is compiled. It
  /// does unless it has effects or rounds: a compiler may fuse or reorder the
  /// float arithmetic of one and not of the other.
  bool isExact() const;

  /// Whether a copy that takes all branches is safe to run, and computes no
  /// smaller integers than the nest does.
  bool isUpperBound() const;

  /// Builds the root with nothing in it but the slice.
  Operation *clone(OpBuilder &builder, IRMapping &mapping) const {
    return clone(builder, root, mapping);
  }

private:
  bool isMerged(Operation *op) const;
  void addOp(Operation *op);
  void addOperand(OpOperand &operand);
  void addSources(Value value);
  Operation *clone(OpBuilder &builder, Operation *op, IRMapping &mapping) const;
  void cloneMerged(OpBuilder &builder, Operation *branch,
                   IRMapping &mapping) const;

  Operation *root;
  bool takesAllBranches;
  DenseSet<Operation *> ops;
  DenseSet<OpOperand *> operands;
  SetVector<Value> values;
};

/// Ops that update a variable, each with the variable's number. The first
/// operand stands for the old value, and the result is the new one.
using Updates = DenseMap<Operation *, unsigned>;

/// Carries `variables` through the loop or branch `op` to the `updates` in it,
/// and sets them to their values after it. Returns the op that replaces `op`.
Operation *carryVariables(RewriterBase &rewriter, Operation *op,
                          const Updates &updates,
                          MutableArrayRef<Value> variables);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_TAPES_NESTS_H
