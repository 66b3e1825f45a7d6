// Turns `affine` ops into `scf` and `arith`, whose operands may be any values.

#ifndef TENSORAD_DIALECT_AFFINELOWERING_H
#define TENSORAD_DIALECT_AFFINELOWERING_H

#include "tensorad/Dialect/Analysis/Divisors.h"

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// Replaces the `affine` op `op`, and those in its regions.
LogicalResult lowerAffine(Operation *op);

/// Lowers each op under `root` whose bounds or indices are no longer affine,
/// as when a function's body has been copied into a loop.
LogicalResult lowerMisplacedAffineOps(Operation *root);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_AFFINELOWERING_H
