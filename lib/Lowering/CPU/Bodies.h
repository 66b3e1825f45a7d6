// Matchers and a cost model for the scalar body of a `linalg.generic` or of a
// kernel.

#ifndef TENSORAD_LIB_LOWERING_CPU_BODIES_H
#define TENSORAD_LIB_LOWERING_CPU_BODIES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tad::cpu {

/// Recognizes an associative reduction. `old` is the block argument of output
/// `number`. Returns the kind of the ops that lead from it to that operand of
/// the terminator, if they are all of one kind and nothing else uses their
/// results. `(old + a) - b` and `fma(a, b, old)` are `ADD`; `old * a + b` does
/// not match.
std::optional<vector::CombiningKind> matchCombiner(BlockArgument old,
                                                   unsigned number);

/// A body that computes `out + lhs * rhs` or `out - lhs * rhs` from inputs.
struct MultiplyAdd {
  /// The numbers of the factors among the block arguments.
  unsigned lhs, rhs;
  bool isNegated;
};
std::optional<MultiplyAdd> matchMultiplyAdd(Block &body);

/// Whether the body yields its first argument and does nothing else.
bool isCopy(Block &body);

/// Roughly how many vector instructions the body takes.
int64_t getCost(Block &body);

/// Whether some op of the body has side effects, as `cf.assert` has.
bool hasEffects(Block &body);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_BODIES_H
