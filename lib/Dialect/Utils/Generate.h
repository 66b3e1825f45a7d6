// `tensor.generate` and `tensor.pad`, written with `linalg.generic`.

#ifndef TENSORAD_LIB_DIALECT_UTILS_GENERATE_H
#define TENSORAD_LIB_DIALECT_UTILS_GENERATE_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// A tensor like `result` whose elements `body` computes from their positions.
Value createGenerated(OpBuilder &builder, Value result, Block &body);

/// Replaces `op` by an insertion of its source into a tensor that is all
/// padding. The rewriter must stand at `op`.
void replacePadWithInsertSlice(RewriterBase &rewriter, tensor::PadOp op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_UTILS_GENERATE_H
