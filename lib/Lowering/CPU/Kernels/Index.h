// Sizes, strides and offsets as they are known at compile time.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_INDEX_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_INDEX_H

#include "Dialect/Analysis/Sizes/SymbolicExpr.h"

namespace mlir::tad::cpu {

/// A `SymbolicExpr` whose variables, its symbols, are SSA values of type
/// `index`, and whose arithmetic wraps as theirs does. With it, dynamic shapes
/// are reasoned about in the same way as static ones.
class Index {
public:
  Index(int64_t constant = 0) : expr(constant) {}
  /// Looks through constants, and through a few sums and differences.
  static Index of(Value value);
  /// `value` itself, whatever computes it.
  static Index symbol(Value value) {
    assert(value && "expected a value");
    return Index(SymbolicExpr(Variable{value}));
  }

  bool isConstant() const { return expr.isConstant(); }
  std::optional<int64_t> getConstant() const {
    return isConstant() ? std::optional(getConstantTerm()) : std::nullopt;
  }
  int64_t getConstantTerm() const { return int64_t(expr.getConstantTerm()); }
  /// Each coefficient fits an `int64_t`.
  ArrayRef<SymbolicExpr::Term> getTerms() const { return expr.getTerms(); }
  /// The symbol, if this is nothing more, and else null.
  Value getSymbol() const {
    return expr.getVariable().value_or(Variable()).value;
  }

  /// A guess at the magnitude, for cost models.
  double estimate() const;

  Index substitute(function_ref<Index(Value)> replacement) const;

  Index &operator+=(const Index &other) {
    (expr += other.expr).wrap();
    return *this;
  }
  friend Index operator+(const Index &lhs, const Index &rhs) {
    return Index(lhs.expr + rhs.expr);
  }
  friend Index operator-(const Index &lhs, const Index &rhs) {
    return Index(lhs.expr - rhs.expr);
  }
  friend Index operator*(const Index &lhs, const Index &rhs) {
    return Index(lhs.expr * rhs.expr);
  }
  friend bool operator==(const Index &, const Index &) = default;

private:
  explicit Index(SymbolicExpr exact) : expr(std::move(exact.wrap())) {}

  SymbolicExpr expr;
};

using Indices = SmallVector<Index, 4>;

Index product(ArrayRef<Index> factors);
Index dot(ArrayRef<Index> lhs, ArrayRef<Index> rhs);
Indices getRowMajorStrides(ArrayRef<Index> sizes);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_INDEX_H
