// Gives a contraction with `tad.chain_mul` a version with the plain product.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_VERSIONCONTRACTIONS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_VERSIONCONTRACTIONS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad::cpu {

/// Leaves any other op as it is, and so a contraction that is too small to
/// gain.
void versionContraction(RewriterBase &rewriter, linalg::GenericOp op);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_VERSIONCONTRACTIONS_H
