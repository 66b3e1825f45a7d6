// Traces the dynamic sizes of tensors back to where they come from.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SIZETRACER_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SIZETRACER_H

#include "SymbolicExpr.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tad {

/// Each op relates the sizes of its results to earlier values, and this follows
/// those relations, taking the ops to be valid:
///
///   %0 = math.exp %x : tensor<?xf32>             // size(%x, 0)
///   %1 = tensor.pad %0 low[1] high[%n] ...       // size(%x, 0) + %n + 1
///
/// An op that it does not know is asked through
/// `ReifyRankedShapedTypeOpInterface`. Only `materialize` changes the IR.
///
/// Answers are cached, so ops may be added to the program while a tracer lives,
/// but none may be changed or erased. Each `size` is a constant or a variable.
class SizeTracer {
public:
  /// `size` modulo 2^64, as a linear expression in the earliest variables. A
  /// size that is not linear in earlier ones stays a variable.
  SymbolicExpr trace(const SymbolicExpr &size);

  /// Builds `trace(size)` as an `index`.
  OpFoldResult materialize(OpBuilder &builder, Location loc,
                           const SymbolicExpr &size, unsigned depth = 0);

  /// Whether `materialize` gives something better than a `tensor.dim` of the
  /// tensor that `size` names.
  bool isTraceable(const SymbolicExpr &size);

  /// Whether the ops that lead to two sizes require them to be equal.
  bool areEqual(const SymbolicExpr &lhs, const SymbolicExpr &rhs);

private:
  using Sizes = SmallVector<SymbolicExpr, 4>;

  /// Earlier expressions that equal `variable`, the preferred one first.
  Sizes findEqual(Variable variable);
  Sizes findEqualUncached(Variable variable);
  Sizes findEqualInOperands(OpResult result, int64_t dim);
  Sizes findEqualInFor(Operation *op, unsigned position, int64_t dim);
  Sizes findEqualInWhile(Operation *op, Value value, int64_t dim);
  Sizes findEqualIfInvariant(Value init, Value argument, Value yielded,
                             int64_t dim);
  Sizes findEqualInBranches(OpResult result, int64_t dim);

  /// The earliest constant or variable that equals `size`.
  SymbolicExpr findOrigin(SymbolicExpr size);
  /// Whether `origin` is among the earlier sizes that equal `size`.
  bool leadsTo(const SymbolicExpr &size, const SymbolicExpr &origin);
  std::optional<SymbolicExpr> findDefinition(Variable variable);
  SymbolicExpr expand(Variable root);

  /// The sizes of loop-carried values: true while one is assumed to be the same
  /// in every iteration, and false once that has been refuted.
  DenseMap<Variable, bool> isInvariant;
  /// `findEqual` of the values of loops and branches, without which nests of
  /// them would take exponential time, and `findOrigin`, without which chains
  /// would take quadratic time. An assumption that is refuted drops the entries
  /// that were added under it.
  llvm::MapVector<Variable, Sizes> equalInRegions;
  llvm::SmallMapVector<Variable, SymbolicExpr, 4> origins;
  llvm::SmallDenseMap<Variable, SymbolicExpr> expansions;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SIZETRACER_H
