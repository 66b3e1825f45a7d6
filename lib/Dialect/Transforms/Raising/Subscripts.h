// Reads the bounds and indices of a nest as symbolic expressions.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_SUBSCRIPTS_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_SUBSCRIPTS_H

#include "Nest.h"

namespace mlir::tad::raising {

/// The least and the greatest value of a sum of terms.
struct Interval {
  /// Adds `stride * trip` for the trips of `loop`. `stride` is a constant.
  void add(const SymbolicExpr &stride, const Loop &loop,
           bool skipsLast = false);

  SymbolicExpr min, max;
};

bool hasConstantStrides(const Subscript &subscript);

/// Whether `variable` is the same throughout `loop`, and can be computed before
/// it even if it makes no trip.
bool isInvariant(Variable variable, Operation *loop);
bool isInvariant(const SymbolicExpr &expr, Operation *loop);

/// Computes invariant values before a loop, each once.
class InvariantBuilder : public ImplicitLocOpBuilder {
public:
  explicit InvariantBuilder(Operation *loop)
      : ImplicitLocOpBuilder(loop->getLoc(), loop), loop(loop) {}

  Value hoist(Value value);
  /// `expr` modulo 2^64, as an index.
  OpFoldResult materialize(SymbolicExpr expr);
  Value getValue(OpFoldResult index);

private:
  Operation *loop;
  IRMapping hoisted;
  std::unordered_map<SymbolicExpr, Value, SymbolicExpr::Hash> materialized;
};

class SubscriptReader {
public:
  SubscriptReader(const Nest &nest, Prover &prover)
      : nest(nest), prover(prover) {}

  /// Fails unless the step is a constant and the extent is invariant.
  std::optional<Loop> readLoop(scf::ForOp op);

  /// Fills in the subscripts of `access` and what follows from them. With
  /// `isGuarded`, a branch may be what keeps the indices in range.
  void readAccess(Access &access, ValueRange indices, bool isGuarded);

private:
  SymbolicExpr evaluate(Value index, unsigned depth = 0);
  std::optional<Subscript> readSubscript(Value index);

  const Nest &nest;
  Prover &prover;
  DenseMap<Value, SymbolicExpr> evaluated;
};

} // namespace mlir::tad::raising

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_SUBSCRIPTS_H
