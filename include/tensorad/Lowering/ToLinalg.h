// Lowering of the `tad` dialect to upstream ops on tensors.

#ifndef TENSORAD_LOWERING_TOLINALG_H
#define TENSORAD_LOWERING_TOLINALG_H

#include "tensorad/Dialect/StrongZeros.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tad {

class ChainMulOp;

/// Replaces `op`, on scalars or vectors, with `arith` ops. The rewriter's
/// insertion point must be just before it.
void lowerChainMul(RewriterBase &rewriter, ChainMulOp op);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Lowering/ToLinalg.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_LOWERING_TOLINALG_H
