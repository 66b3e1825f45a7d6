// Groups the tensors that could share one buffer, as each is an update of
// another or is another passed on:
//
//   %b = tensor.insert %x into %a[%i]
//   %d = scf.for ... iter_args(%c = %b)      // %a, %b, %c and %d are one group

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_VERSIONS_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_VERSIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tad {

/// All members of a group have one type. A `tensor.empty` has no contents to
/// update, so it joins none.
class Versions {
public:
  /// Of the tensors in `root`.
  explicit Versions(Operation *root) { add(root); }
  /// Of the tensors in `functions`, also across their calls of each other.
  explicit Versions(ArrayRef<func::FuncOp> functions);

  /// The member that stands for the group of `tensor`.
  Value getGroup(Value tensor) { return groups.getOrInsertLeaderValue(tensor); }
  /// The group that `use` updates or passes its tensor on to. Null if it only
  /// reads that.
  Value getGroup(OpOperand &use);
  SmallVector<Value> getMembers(Value group);
  /// A use that updates a tensor or passes it on, and the version that it
  /// gives.
  using Step = std::pair<OpOperand *, Value>;
  SmallVector<Step> getSteps(Value group);
  /// Whether an op writes to a member of the group of `tensor`.
  bool isUpdated(Value tensor);

private:
  void add(Operation *root);
  void join(OpOperand &use, Value next);

  llvm::EquivalenceClasses<Value> groups;
  DenseMap<OpOperand *, Value> successors;
  SmallVector<Step> steps;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_VERSIONS_H
