// What the scalar body of a `linalg.generic` or a kernel computes, and where
// its ops may run.

#ifndef TENSORAD_LIB_LOWERING_CPU_BODIES_H
#define TENSORAD_LIB_LOWERING_CPU_BODIES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::tad::cpu {

/// The associative operation with which the body folds new values into `old`
/// to yield result `number`, if that is all that it does with `old`.
std::optional<vector::CombiningKind> matchCombiner(BlockArgument old,
                                                   unsigned number);

TypedAttr getIdentity(vector::CombiningKind kind, Type type);

/// A body that computes `out + lhs * rhs` or `out - lhs * rhs` from inputs.
struct MultiplyAdd {
  unsigned lhs, rhs;
  bool isNegated;
};
std::optional<MultiplyAdd> matchMultiplyAdd(Block &body);

/// Whether the body yields its first argument and does nothing else.
bool isCopy(Block &body);

/// Roughly how many vector instructions the body takes.
int64_t getCost(Block &body);

/// Whether the body asserts anything.
bool hasEffects(Block &body);

/// Moves the invariant ops that `mayMove` accepts out of `loop`.
void hoistIf(LoopLikeOpInterface loop, function_ref<bool(Operation *)> mayMove);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_BODIES_H
