// The general kernel: elementwise maps, reductions, and any mixture of them.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_LOOPS_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_LOOPS_H

#include "Lowering/CPU/Kernels/KernelGenerator.h"

namespace mlir::tad::cpu {

/// Emits any nest as `scf.for` loops, of which one is vectorized if that pays.
void emitVectorizedLoops(Emitter &b, KernelGenerator &kernels, LoopNest nest);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_LOOPS_H
