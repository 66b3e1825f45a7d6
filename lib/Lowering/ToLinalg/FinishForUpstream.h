// The last part of `--tad-lower-to-linalg`, which `for-kernels` puts off.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_FINISHFORUPSTREAM_H
#define TENSORAD_LIB_LOWERING_TOLINALG_FINISHFORUPSTREAM_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// Lowers the `tad` ops that the tuned back end compiles by itself, and makes
/// the rewrites that only upstream's bufferization and tiling need.
void finishForUpstream(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_FINISHFORUPSTREAM_H
