// The symbolic expression in which sizes, strides and indices are analyzed.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SYMBOLICEXPR_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SYMBOLICEXPR_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/DynamicAPInt.h"

namespace mlir::tad {

/// An integer that is not known at compile time. It is one of:
///  - an SSA integer, read as signed: `{value}`;
///  - the size of a tensor along a dimension: `{tensor, dim}`;
///  - a loop of an indexing map: `{nullptr, position}`.
struct Variable {
  static constexpr int64_t kNoDim = -1;

  bool isSize() const { return value && dim != kNoDim; }
  bool operator==(const Variable &) const = default;

  Value value;
  int64_t dim = kNoDim;
};

/// A polynomial in variables, with coefficients that never overflow. Arithmetic
/// on it creates no IR, and equal polynomials compare equal however they were
/// built.
///
/// The arithmetic of a program wraps, so the expression that is read from an op
/// equals its result only modulo 2^width. `Prover` shows where they are equal,
/// and other users stay modulo 2^64 through `wrap`.
class SymbolicExpr {
public:
  using Integer = llvm::DynamicAPInt;
  /// A nonzero multiple of a product of at least one variable.
  struct Term {
    Integer coefficient;
    SmallVector<Variable, 1> variables;
  };
  struct Hash {
    size_t operator()(const SymbolicExpr &expr) const;
  };

  SymbolicExpr(int64_t constant = 0) : constant(constant) {}
  SymbolicExpr(const Integer &constant) : constant(constant) {}
  SymbolicExpr(Variable variable) { terms.push_back({Integer(1), {variable}}); }

  /// A constant if `integer` is one, and else its variable.
  static SymbolicExpr get(OpFoldResult integer);
  /// A constant if the type of `tensor` has the size, and else its variable.
  static SymbolicExpr getSize(Value tensor, int64_t dim);
  /// The size that `op` returns, if it is a `tensor.dim` of a known dimension.
  static std::optional<SymbolicExpr> matchSize(Operation *op);

  /// Reads `expr`, with `evaluateLeaf` for its dimensions and symbols. Fails if
  /// it divides, or multiplies out to many terms.
  static std::optional<SymbolicExpr>
  evaluate(AffineExpr expr,
           function_ref<SymbolicExpr(AffineExpr)> evaluateLeaf);
  /// Reads an integer addition, subtraction or multiplication, or an
  /// `affine.apply`, as if it could not wrap. Fails for any other op.
  static std::optional<SymbolicExpr>
  evaluate(Operation *op, function_ref<SymbolicExpr(Value)> evaluateOperand);

  const Integer &getConstantTerm() const { return constant; }
  /// In the order in which they were added. An order by address would make the
  /// IR that is built from them differ from run to run.
  ArrayRef<Term> getTerms() const { return terms; }
  bool isConstant() const { return terms.empty(); }
  bool isLinear() const;
  /// The variable, if the expression is nothing more.
  std::optional<Variable> getVariable() const;

  SymbolicExpr
  substitute(function_ref<SymbolicExpr(Variable)> replacement) const;
  /// Reduces each coefficient to an `int64_t`, as `index` arithmetic would.
  SymbolicExpr &wrap();

  SymbolicExpr &operator+=(const SymbolicExpr &other);
  friend SymbolicExpr operator+(SymbolicExpr lhs, const SymbolicExpr &rhs) {
    lhs += rhs;
    return lhs;
  }
  friend SymbolicExpr operator-(SymbolicExpr lhs, const SymbolicExpr &rhs) {
    lhs += rhs * -1;
    return lhs;
  }
  friend SymbolicExpr operator*(const SymbolicExpr &lhs,
                                const SymbolicExpr &rhs);
  friend bool operator==(const SymbolicExpr &lhs, const SymbolicExpr &rhs);

private:
  /// Adds `term` to the like one among the first `numCandidates`, or appends
  /// it. This may leave a coefficient of zero, for `eraseZeros`.
  void add(Term term, size_t numCandidates);
  void eraseZeros();

  Integer constant;
  SmallVector<Term, 0> terms;
};

} // namespace mlir::tad

template <>
struct llvm::DenseMapInfo<mlir::tad::Variable> {
  using Variable = mlir::tad::Variable;
  static Variable getEmptyKey() { return {nullptr, -2}; }
  static Variable getTombstoneKey() { return {nullptr, -3}; }
  static unsigned getHashValue(Variable variable) {
    return DenseMapInfo<std::pair<mlir::Value, int64_t>>::getHashValue(
        {variable.value, variable.dim});
  }
  static bool isEqual(Variable lhs, Variable rhs) { return lhs == rhs; }
};

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SYMBOLICEXPR_H
