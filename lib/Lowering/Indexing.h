// Gathers and scatters in upstream ops.

#ifndef TENSORAD_LIB_LOWERING_INDEXING_H
#define TENSORAD_LIB_LOWERING_INDEXING_H

#include "tensorad/Dialect/Ops.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

// Each replaces the op, at which the rewriter must stand.
void lower(RewriterBase &rewriter, GatherOp op);
void lower(RewriterBase &rewriter, ScatterAddOp op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_INDEXING_H
