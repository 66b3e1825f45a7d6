// Lookups and row-sparse values, in terms of gathers, scatters and a sort.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_EMBEDDING_H
#define TENSORAD_LIB_LOWERING_TOLINALG_EMBEDDING_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Replaces `op` if it is `tad.embedding`, `tad.sparse_rows` or
/// `tad.unpack_rows`. The rewriter's insertion point must be just before it.
LogicalResult decomposeRowOp(RewriterBase &rewriter, Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_EMBEDDING_H
