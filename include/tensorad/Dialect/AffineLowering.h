// Turns `affine` ops into `scf` and `arith`, whose operands may be any values.

#ifndef TENSORAD_DIALECT_AFFINELOWERING_H
#define TENSORAD_DIALECT_AFFINELOWERING_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// The divisor of each `mod`, `floordiv` and `ceildiv` in `exprs`, inner ones
/// first.
SmallVector<AffineExpr> getDivisors(ArrayRef<AffineExpr> exprs);

/// Replaces the `affine` op `op`, and those in its regions.
LogicalResult lowerAffine(Operation *op);

/// Lowers each op under `root` whose bounds or indices are no longer affine,
/// as when a function's body has been copied into a loop.
LogicalResult lowerMisplacedAffineOps(Operation *root);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_AFFINELOWERING_H
