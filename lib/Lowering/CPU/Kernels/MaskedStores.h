// Replaces masked stores on the targets where they are slow.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_MASKEDSTORES_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_MASKEDSTORES_H

#include "mlir/IR/Operation.h"

namespace mlir::tad::cpu {

/// Rewrites each store in `root` whose mask is a constant prefix of the lanes
/// as one or two plain stores of a power of two lanes, which may overlap:
///
///   llvm.intr.masked.store %v, %p, [1, 1, 1, 1, 1, 1, 0, 0]
///
/// becomes
///
///   llvm.store %v[0, 1, 2, 3], %p
///   llvm.store %v[2, 3, 4, 5], %p + 2
void splitMaskedStores(Operation *root);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_MASKEDSTORES_H
