// Workarounds for the folds and lowerings of TOSA.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.
//
// All run before upstream's lowering. Until that has run, an op may have types
// that its verifier would refuse.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_TOSA_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_TOSA_H

#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// Gives the condition of each `cond_if` and `while_loop` under `root` rank 0.
void reshapeTosaConditions(Operation *root);

/// Gives the results of `op` the sizes that its operands imply, and casts them
/// back for their users.
void inferTosaResultTypes(RewriterBase &rewriter, Operation *op);

/// Folds `op`, if its fold is known to be right.
void foldTosaIfSound(RewriterBase &rewriter, Operation *op);

/// Makes `op` compute on signless integers, or reports that it cannot.
LogicalResult convertTosaToSignless(RewriterBase &rewriter, Operation *op);

/// Whether upstream's decomposition of a 1x1 kernel is right for `op`.
bool canDecomposeDepthwise(tosa::DepthwiseConv2DOp op);

/// Lowers `reduce_max`, `reduce_min`, `argmax` and `max_pool2d`.
void populateTosaExtremaPatterns(RewritePatternSet &patterns);

/// Lowers the other ops that upstream gets wrong, or rewrites them in a form
/// that it gets right.
void populateTosaLoweringPatterns(RewritePatternSet &patterns);

// What the above share.

/// Whether `op` only moves elements, whatever their type.
bool onlyMovesElements(Operation *op);

/// Whether the elements of `tensor` are unsigned integers or booleans.
bool hasUnsignedOrder(Value tensor);

/// `element`, or the signless type of its width if it is unsigned.
Type getSignless(Type element);

/// The integers of `tensor`, with the signedness of `element`, or signless.
Value castSignedness(OpBuilder &builder, Location loc, Value tensor,
                     Type element);
Value makeSignless(OpBuilder &builder, Location loc, Value tensor);

/// Replaces `op` by `value`, whose type may have other sizes static.
inline void replaceWithCast(RewriterBase &rewriter, Operation *op,
                            Value value) {
  assert(op->getNumResults() == 1 && "expected an op with one result");
  rewriter.replaceOp(
      op, castTo(rewriter, op->getLoc(), value, op->getResult(0).getType()));
}

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_TOSA_H
