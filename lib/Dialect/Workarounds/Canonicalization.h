// The conditions under which some of upstream's rewrites are sound. Each says
// what goes wrong in MLIR 22 where it does not hold.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_REWRITEGUARDS_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_REWRITEGUARDS_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// Affine expressions with `mod`, `floordiv` or `ceildiv` are simplified
/// wrongly in several ways: `(a - a mod s) floordiv s` becomes 0.
bool composesNoDivision(Operation *op);

/// Two ops become one that keeps their flags, though it may wrap where they did
/// not: `(a - 5) + 3` becomes `a + 254` with `nuw`.
bool hasNoOverflowFlags(Operation *op);

/// A cast to a narrow type and back is dropped, with the wrapping that it does.
bool castsThroughWideType(Operation *op);

/// An op whose result is unused is erased with its side effects.
bool hasNoEffects(Operation *op);

/// A copy of a diagonal or of one row is taken for a copy of the whole.
bool writesEachElementOnce(Operation *op);

/// A loop is erased if the distance between its bounds overflows.
bool hasRightTripCount(Operation *op);

/// A branch becomes a select, whose operands must have one shape.
bool hasStaticShapes(Operation *op);

/// Poison is put among the elements of a constant, which crashes.
bool hasNoPoisonOperand(Operation *op);

/// A read that is out of range gives some element, and so escapes its check.
bool readsInRange(Operation *op);

/// The operands of an `expand_shape` are paired with the wrong dimensions.
bool listsOnlyDynamicSizes(Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_REWRITEGUARDS_H
