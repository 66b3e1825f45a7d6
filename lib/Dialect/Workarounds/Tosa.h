// The steps that come before upstream's lowering of TOSA. Between them an op
// may have types that its verifier would refuse.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_TOSA_STEPS_H
#define TENSORAD_LIB_LOWERING_TOLINALG_TOSA_STEPS_H

#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Gives the results of `op` the sizes that its operands imply, and casts them
/// back for their users.
void inferTosaSizes(RewriterBase &rewriter, Operation *op);

/// Reports the types that no lowering takes.
LogicalResult checkTosaTypes(Operation *op);

/// Whether `op` only moves elements, whatever their type.
bool onlyMovesElements(Operation *op);

/// Folds `op`, if its fold is one that we trust.
void foldTosa(RewriterBase &rewriter, Operation *op);

/// Whether the elements of `tensor` are unsigned integers or booleans.
bool hasUnsignedOrder(Value tensor);

/// `element`, or the signless type of its width if it is unsigned.
Type getSignless(Type element);

/// The bits of `tensor`, as elements of type `element`, or as signless ones.
Value relabel(OpBuilder &builder, Location loc, Value tensor, Type element);
Value makeSignless(OpBuilder &builder, Location loc, Value tensor);

/// Makes `op` compute on signless integers, or reports that it cannot.
LogicalResult removeUnsigned(RewriterBase &rewriter, Operation *op);

/// Lowers `reduce_max`, `reduce_min`, `argmax` and `max_pool2d`.
void addTosaExtremaLowerings(RewritePatternSet &patterns);

/// Lowers or restates the other ops that upstream gets wrong.
void addTosaMends(RewritePatternSet &patterns);

/// Replaces `op` by `value`, whose type may have other sizes static.
inline void replaceWithCast(RewriterBase &rewriter, Operation *op,
                            Value value) {
  rewriter.replaceOp(
      op, castTo(rewriter, op->getLoc(), value, op->getResult(0).getType()));
}

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_TOSA_STEPS_H
