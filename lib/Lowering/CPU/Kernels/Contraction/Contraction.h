// The kernel for matrix products and convolutions.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_CONTRACTION_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_CONTRACTION_H

#include "Lowering/CPU/Kernels/KernelGenerator.h"

namespace mlir::tad::cpu {

/// Emits `nest` as loops around calls of register-tiled microkernels. Fails,
/// and emits nothing, if it is not a contraction. `b` must be in the entry
/// block of a function, since packed operands go on the stack.
LogicalResult emitContraction(Emitter &b, KernelGenerator &kernels,
                              const LoopNest &nest);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_CONTRACTION_H
