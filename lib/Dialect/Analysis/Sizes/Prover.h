// Proves inequalities between indices, so that their checks can be left out.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_PROVER_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_PROVER_H

#include "SymbolicExpr.h"

#include "mlir/IR/Builders.h"

#include <deque>
#include <set>

namespace mlir::tad {

/// No tensor has this many elements, nor a dimension of this size.
constexpr int64_t kTooManyElements = int64_t(1) << 56;

/// Replaces unknowns by their bounds until the sign shows. It knows loop
/// bounds, `linalg.index`, clamps, and the conditions of enclosing branches.
/// Upstream's value bounds know neither of the last two, solve a system for
/// each query, and take integers not to wrap.
class Prover {
public:
  /// `builder` makes the ops with which sizes are traced; they end up unused.
  explicit Prover(OpBuilder &builder) : builder(builder) {}

  /// Exactly `value`, read as signed. Arithmetic that may wrap is an unknown.
  Linear linearize(Value value);

  /// Whether `form >= 0` holds whenever `op` runs.
  bool isNonNegative(const Linear &form, Operation *op);

  /// Records that `form >= 0` holds in the rest of `block`.
  void assume(const Linear &form, Block *block) { known.emplace(form, block); }

private:
  using Integer = Linear::Integer;
  struct Range {
    Integer least, most;
  };
  /// The unknown is on the right side of all of `forms`, or of one at least.
  struct Bounds {
    SmallVector<Linear, 2> forms;
    bool allHold = true;
  };
  struct Unknown {
    Range range;
    Bounds lower, upper;
  };

  static Range getRange(Type type);
  Range getRange(const Linear &form) const;
  Linear addUnknown(Range range, Bounds lower, Bounds upper);
  Linear addUnknown(const Range &range) { return addUnknown(range, {}, {}); }
  Linear getSizeOf(Value tensor, int64_t dim);
  std::optional<Linear> evaluateWithoutWrapping(Operation *op);
  bool cannotWrap(const Linear &form, Operation *op);
  Linear compute(Value value);
  Linear boundCounter(Value counter);
  Linear boundResult(Operation *op);
  void addFacts(Value condition, bool holds, Operation *branch,
                SmallVectorImpl<Linear> &facts, int &budget);
  bool prove(const Linear &form, int &budget) const;

  OpBuilder &builder;
  std::deque<Unknown> unknowns;
  /// Of a value, or with a dimension of the size of a tensor.
  DenseMap<std::pair<Value, int64_t>, Linear> forms;
  /// What the branch around each block implies is not negative.
  DenseMap<Block *, SmallVector<Linear, 0>> guards;
  std::set<std::pair<Linear, Block *>> known;
  unsigned depth = 0;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_PROVER_H
