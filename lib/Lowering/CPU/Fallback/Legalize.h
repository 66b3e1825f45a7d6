// The step of `--tad-cpu-legalize` that `--tad-cpu-prepare` shares.

#ifndef TENSORAD_LIB_LOWERING_CPU_FALLBACK_LEGALIZE_H
#define TENSORAD_LIB_LOWERING_CPU_FALLBACK_LEGALIZE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad::cpu {

/// Rewrites the parallel and affine loops and branches that hold tensors as
/// `scf.for` and `scf.if`. Those on memrefs stay, and may run on several
/// threads.
void decomposeTensorLoops(ModuleOp module);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FALLBACK_LEGALIZE_H
