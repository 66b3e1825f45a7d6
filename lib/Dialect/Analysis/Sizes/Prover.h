// Proves inequalities between indices, so that their checks can be left out.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_PROVER_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_PROVER_H

#include "SizeTracer.h"

#include <unordered_map>

namespace mlir::tad {

/// No tensor has this many elements, nor a dimension of this size.
constexpr int64_t kTooManyElements = int64_t(1) << 56;

/// Proves that a linear expression is not negative, by replacing its variables
/// with their bounds until the sign is plain. For the counter `i` of a loop
/// from 0 to `n`, `n - i - 1` becomes `n - (n - 1) - 1`, which is 0.
///
/// It knows loop bounds, `linalg.index`, clamps, and the conditions of
/// enclosing branches. Upstream's value bounds know neither of the last two,
/// solve a system for each query, and take integers not to wrap.
///
/// Queries must come in program order, and the ops that they have seen must
/// stay as they are. The prover itself changes no IR.
class Prover {
public:
  explicit Prover(SizeTracer &sizes) : sizes(sizes) {}

  /// A linear expression that equals `value` exactly, read as signed. The
  /// result of arithmetic that may wrap is a variable of its own.
  SymbolicExpr linearize(Value value) { return linearize(Variable{value}); }
  /// The same for each variable of `expr`.
  SymbolicExpr linearize(const SymbolicExpr &expr);

  /// Whether `expr >= 0` holds whenever `op` runs. `expr` is a linear
  /// combination of results of `linearize`.
  bool isNonNegative(const SymbolicExpr &expr, Operation *op);

  /// Records that `expr >= 0` holds in the rest of `block`.
  void assume(const SymbolicExpr &expr, Block *block) {
    assumed[expr].insert(block);
  }

  /// Records that `expr` is between 0 and `kTooManyElements` in the rest of
  /// `block`, if it is a variable.
  void assumeIsSize(const SymbolicExpr &expr, Block *block);

  /// Records that the new value `value` is `size`, however it was computed.
  void define(Value value, Variable size);

private:
  using Integer = SymbolicExpr::Integer;
  struct Range {
    Integer min, max;
  };
  /// Lower or upper bounds, of which all hold or else at least one.
  struct Bounds {
    SmallVector<SymbolicExpr, 2> exprs;
    bool allHold = true;
  };
  struct VariableInfo {
    Range range;
    Bounds lower, upper;
    /// How many variables came before. Bounds mention only those.
    unsigned number;
    /// The blocks in which it has been checked to be a valid size.
    SmallPtrSet<Block *, 1> isSizeIn = {};
  };

  static Range getRange(Type type);
  /// The range where `op` runs, or everywhere if that is null.
  Range getRange(const SymbolicExpr &expr, Operation *op) const;
  SymbolicExpr addVariable(Variable variable, Range range, Bounds lower,
                           Bounds upper);
  SymbolicExpr addVariable(Variable variable, const Range &range) {
    return addVariable(variable, range, {}, {});
  }
  SymbolicExpr linearize(Variable variable);
  SymbolicExpr linearizeSize(Variable size);
  SymbolicExpr linearizeValue(Value value);
  std::optional<SymbolicExpr> evaluateWithoutWrapping(Operation *op);
  bool isInRange(const SymbolicExpr &expr, const Range &range, Operation *op);
  SymbolicExpr boundCounter(Value counter);
  SymbolicExpr boundResult(Operation *op);
  void addFacts(Value condition, bool holds, Operation *branch,
                SmallVectorImpl<SymbolicExpr> &facts, int &budget);
  bool prove(const SymbolicExpr &expr, Operation *op, int &budget) const;

  SizeTracer &sizes;
  DenseMap<Variable, VariableInfo> variables;
  DenseMap<Variable, SymbolicExpr> linearized;
  /// For a block of an `scf.if`, what its condition shows not to be negative.
  DenseMap<Block *, SmallVector<SymbolicExpr, 0>> guards;
  std::unordered_map<SymbolicExpr, SmallPtrSet<Block *, 2>, SymbolicExpr::Hash>
      assumed;
  /// How deeply `linearize` has recursed.
  unsigned depth = 0;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_PROVER_H
