// Moves a check out of the body of a `linalg` op.

#ifndef TENSORAD_LIB_LOWERING_CHECKS_HOIST_H
#define TENSORAD_LIB_LOWERING_CHECKS_HOIST_H

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tad {

/// If `check` is in the body of a `linalg` op, tries to move it into a nest of
/// loops before the op, over just the dimensions that it depends on:
///
///   linalg.generic (i, j) { cf.assert ids[i] < n; table[ids[i], j] }
///
/// becomes
///
///   scf.for %i { cf.assert ids[%i] < n }
///   linalg.generic (i, j) { table[ids[i], j] }
///
/// Each id is then checked once, and the op cannot fail, so it may be fused,
/// vectorized and run on several threads.
void hoistFromLinalg(OpBuilder &builder, cf::AssertOp check);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_CHECKS_HOIST_H
