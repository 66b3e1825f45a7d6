// Gathers and scatters in upstream ops.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_INDEXING_H
#define TENSORAD_LIB_LOWERING_TOLINALG_INDEXING_H

#include "tensorad/Dialect/Ops.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

// Each replaces the op. The rewriter's insertion point must be just before it.
void lower(RewriterBase &rewriter, GatherOp op);
void lower(RewriterBase &rewriter, ScatterAddOp op);

/// Lowers `op` to loops over the dimensions of its values that are not in
/// `window`. Each iteration adds a slice in place. `window` must be sorted, and
/// hold no dimension along which the indices vary.
void lowerByWindows(RewriterBase &rewriter, ScatterAddOp op,
                    ArrayRef<int64_t> window);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_INDEXING_H
