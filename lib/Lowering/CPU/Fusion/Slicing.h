// Runs a `linalg.generic` on a part of its iteration space.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_SLICING_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_SLICING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// Clones `op` with `slices` in place of its operands. Each loop of the clone
/// starts from zero, and stands for the iterations of `op` from its entry in
/// `loopOffsets` on, so that offset is added to each `linalg.index`.
linalg::GenericOp cloneOnSlices(OpBuilder &b, linalg::GenericOp op,
                                ValueRange slices,
                                ArrayRef<OpFoldResult> loopOffsets);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_SLICING_H
