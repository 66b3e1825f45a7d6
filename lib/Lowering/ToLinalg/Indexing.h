// Gathers and scatters in upstream ops.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_INDEXING_H
#define TENSORAD_LIB_LOWERING_TOLINALG_INDEXING_H

#include "tensorad/Dialect/Ops.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

// Each replaces the op, at which the rewriter must stand.
void lower(RewriterBase &rewriter, GatherOp op);
void lower(RewriterBase &rewriter, ScatterAddOp op);

/// Lowers `op` to loops over the dimensions of its values that are not in
/// `window`. Each trip adds a slice in place. The window's dimensions ascend,
/// and the indices span none of them.
void lowerByWindows(RewriterBase &rewriter, ScatterAddOp op,
                    ArrayRef<int64_t> window);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_INDEXING_H
