// Runs a `linalg.generic` on a part of its iteration space.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_SLICING_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_SLICING_H

#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// A copy of `op` on `parts` of its operands, in which each loop's index starts
/// from its entry in `starts`.
linalg::GenericOp cloneOnParts(OpBuilder &b, linalg::GenericOp op,
                               ValueRange parts, ArrayRef<OpFoldResult> starts);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_SLICING_H
