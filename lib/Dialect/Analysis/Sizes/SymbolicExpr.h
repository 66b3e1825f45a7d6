// Linear expressions over the integers, which never overflow.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SYMBOLICEXPR_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SYMBOLICEXPR_H

#include "llvm/ADT/DynamicAPInt.h"

#include <map>

namespace mlir::tad {

/// A constant plus multiples of numbered unknowns.
struct Linear {
  using Integer = llvm::DynamicAPInt;

  Linear(int64_t constant = 0) : constant(constant) {}
  Linear(const Integer &constant) : constant(constant) {}

  static Linear unknown(unsigned number) {
    Linear form;
    form.terms[number] = 1;
    return form;
  }

  /// This plus `factor` times `other`.
  Linear plus(const Linear &other, const Integer &factor) const {
    Linear sum = *this;
    sum.constant += factor * other.constant;
    for (const auto &[unknown, coefficient] : other.terms) {
      sum.terms[unknown] += factor * coefficient;
      if (sum.terms[unknown] == 0)
        sum.terms.erase(unknown);
    }
    return sum;
  }
  Linear operator+(const Linear &other) const {
    return plus(other, Integer(1));
  }
  Linear operator-(const Linear &other) const {
    return plus(other, Integer(-1));
  }

  bool operator==(const Linear &) const = default;
  bool operator<(const Linear &other) const {
    return std::tie(constant, terms) < std::tie(other.constant, other.terms);
  }

  Integer constant;
  std::map<unsigned, Integer> terms;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_SYMBOLICEXPR_H
