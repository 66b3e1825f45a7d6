// Proves inequalities between indices, so that their checks can be left out.

#ifndef TENSORAD_LIB_LOWERING_CHECKS_PROVER_H
#define TENSORAD_LIB_LOWERING_CHECKS_PROVER_H

#include "mlir/IR/Builders.h"

#include <map>
#include <set>

namespace mlir::tad {

/// A constant plus multiples of numbered unknowns.
struct Linear {
  int64_t constant = 0;
  std::map<unsigned, int64_t> terms;
  /// False once a coefficient has overflowed. Nothing is proved of it then.
  bool isValid = true;

  /// This plus `factor` times `other`.
  Linear plus(const Linear &other, int64_t factor = 1) const;
  Linear plus(int64_t offset) const { return plus(Linear{offset, {}}); }
  auto operator<=>(const Linear &) const = default;
};

/// Replaces unknowns by their bounds until the sign shows. It knows loop
/// bounds, `linalg.index`, clamps, and the conditions of enclosing branches.
/// Upstream's value bounds know neither of the last two, and solve a system for
/// each query.
class Prover {
public:
  /// `builder` makes the ops with which sizes are traced; they end up unused.
  explicit Prover(OpBuilder &builder) : builder(builder) {}

  Linear linearize(Value value);

  /// Whether `form >= 0` holds whenever `op` runs.
  bool isNonNegative(const Linear &form, Operation *op);

  /// Records that `form >= 0` holds in the rest of `block`.
  void assume(const Linear &form, Block *block) { known.emplace(form, block); }

private:
  /// The unknown is on the right side of all of `forms`, or of one at least.
  struct Bounds {
    SmallVector<Linear, 2> forms;
    bool allHold = true;
  };

  Linear compute(Value value);
  Linear getUnknown(Value value, int64_t dim = -1);
  Linear getSizeOf(Value tensor, int64_t dim);
  Bounds getBounds(unsigned unknown, bool upper);
  Bounds getLoopBounds(Value value, bool upper);
  void addFacts(Value condition, bool holds, SmallVectorImpl<Linear> &facts);
  bool prove(const Linear &form);

  OpBuilder &builder;
  /// A value, or with a dimension the size of a tensor.
  using Unknown = std::pair<Value, int64_t>;
  SmallVector<Unknown> unknowns;
  DenseMap<Unknown, unsigned> numbers;
  DenseMap<Unknown, Linear> forms;
  std::set<std::pair<Linear, Block *>> known;
  /// What is left of the steps that one query may take.
  int budget = 0;
  unsigned depth = 0;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_CHECKS_PROVER_H
