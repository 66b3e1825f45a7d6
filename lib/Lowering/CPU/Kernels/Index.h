// Sizes, strides and offsets as they are known at compile time.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_INDEX_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_INDEX_H

#include "mlir/IR/Value.h"

namespace mlir::tad::cpu {

/// A polynomial over SSA values of type `index`. Arithmetic on it emits
/// nothing, and equal polynomials compare equal however they were built, so
/// dynamic shapes are reasoned about in the same way as static ones.
class Index {
public:
  struct Term {
    int64_t factor;
    SmallVector<Value, 2> symbols;
  };

  Index(int64_t constant = 0) : constant(constant) {}
  /// Looks through constants, sums and differences.
  static Index of(Value value);

  std::optional<int64_t> getConstant() const {
    return terms.empty() ? std::optional(constant) : std::nullopt;
  }
  bool isConstant() const { return terms.empty(); }
  int64_t getConstantTerm() const { return constant; }
  ArrayRef<Term> getTerms() const { return terms; }
  /// The value that this is, if it is nothing more.
  Value getSymbol() const;

  /// A guess at the magnitude, for choosing between equally correct codes.
  double estimate() const;

  Index substitute(function_ref<Index(Value)> replacement) const;

  Index &operator+=(const Index &other);
  friend Index operator+(Index lhs, const Index &rhs) { return lhs += rhs; }
  friend Index operator-(const Index &lhs, const Index &rhs) {
    return lhs + rhs * -1;
  }
  friend Index operator*(const Index &lhs, const Index &rhs);
  friend bool operator==(const Index &lhs, const Index &rhs);

  /// `value` itself, whatever computes it.
  static Index symbol(Value value);

private:
  void add(Term term);

  int64_t constant;
  SmallVector<Term, 0> terms;
};

using Indices = SmallVector<Index, 4>;

Index product(ArrayRef<Index> factors);
Index dot(ArrayRef<Index> lhs, ArrayRef<Index> rhs);
Indices getRowMajorStrides(ArrayRef<Index> sizes);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_INDEX_H
