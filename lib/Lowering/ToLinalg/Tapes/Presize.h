// One-Shot Bufferize copies a tensor on each trip of an `scf.while` that may
// yield another buffer than it received, as it does where a tape grows. That
// takes quadratic time, so such a tape gets its final size before the loop.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_TAPES_PRESIZE_H
#define TENSORAD_LIB_LOWERING_TOLINALG_TAPES_PRESIZE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tad {

/// Allocates each tape that would grow in a loop before the outermost loop that
/// carries it, where its size can be found.
void presizeTapes(ModuleOp module);

/// The same, as a step of `-O0`.
std::unique_ptr<Pass> createPresizeTapesPass();

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_TAPES_PRESIZE_H
