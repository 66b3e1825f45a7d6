// Folds also run outside the chosen rewrites, in `createOrFold` and in the
// builders that compose affine maps, and CSE trusts each op's traits. The ops
// that these get wrong are rewritten beforehand.

#include "Dialect/Utils/Generate.h"
#include "Dialect/Workarounds/Canonicalization.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

/// With equal operands, `arith.cmpi` and `arith.xori` fold to a constant of the
/// result's type, which is invalid if that has a dynamic size:
///
///   arith.cmpi eq, %a, %a : tensor<?xi64>
/// ->
///   arith.constant dense<true> : tensor<?xi1>
///
/// In the body of a `linalg.generic` they are scalar, and fold safely.
///
/// Reproducer: Canonicalization/dynamic-constant.mlir
static void scalarizeIfDynamic(RewriterBase &rewriter, Operation *op) {
  if (hasDynamicShape(op->getResult(0).getType()))
    rewriter.replaceOp(op, createElementwiseGeneric(rewriter, op));
}

/// Code that computes with a size or an offset composes the `affine.apply` that
/// defines it, and simplifies the result wrongly if the map divides. The size
/// of this pad comes out as that of `%x`:
///
///   %q = affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>
///   tensor.pad %x low[%q] high[0]
///
/// Such users get `%q` from `arith` ops, which nothing composes.
///
/// Reproducer: Canonicalization/composed-size.mlir
static void expandDivisionInSizes(RewriterBase &rewriter,
                                  affine::AffineApplyOp op) {
  auto isSize = [](OpOperand &use) {
    Operation *user = use.getOwner();
    return !isa_and_present<affine::AffineDialect>(user->getDialect()) &&
           !isa<tensor::ExtractOp, tensor::InsertOp>(user) &&
           llvm::any_of(user->getResultTypes(), llvm::IsaPred<ShapedType>);
  };
  if (llvm::none_of(op->getUses(), isSize) ||
      workarounds::composesNoDivision(op))
    return;
  if (auto expanded = affine::expandAffineMap(rewriter, op.getLoc(),
                                              op.getMap(), op.getOperands()))
    rewriter.replaceUsesWithIf(op, expanded->front(), isSize);
}

/// `tensor.pad` is `Pure` whatever its body does, so CSE merges two of these
/// across a store to `%cell`:
///
///   tensor.pad %x low[1] high[0] { ... memref.load %cell[] ... }
///
/// A `linalg.generic` has the effects of its body.
///
/// Reproducer: Canonicalization/pad-with-effects.mlir
static void expandPadWithEffects(RewriterBase &rewriter, tensor::PadOp op) {
  if (!llvm::all_of(op.getRegion().getOps(), [](Operation &inner) {
        return isMemoryEffectFree(&inner);
      }))
    replacePadWithInsertSlice(rewriter, op);
}

void workarounds::prepareForFoldingAndCSE(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (op == root)
      return;
    rewriter.setInsertionPoint(op);
    if (isa<arith::CmpIOp, arith::XOrIOp>(op))
      scalarizeIfDynamic(rewriter, op);
    else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      expandDivisionInSizes(rewriter, apply);
    else if (auto pad = dyn_cast<tensor::PadOp>(op))
      expandPadWithEffects(rewriter, pad);
  });
}
