// `--tad-cpu-fold-transposes`: a contraction whose result is only transposed
// writes in the transposed order at once.
//
//   %c = linalg.generic ins(%a at (i, k), %b at (k, j))
//                       outs(%zeros at (i, j)) { arith.mulf, arith.addf }
//   %t = linalg.generic ins(%c at (i, j)) outs(at (j, i)) {}
//
// becomes
//
//   %t = linalg.generic ins(%a at (i, k), %b at (k, j))
//                       outs(%zerosT at (j, i)) { arith.mulf, arith.addf }
//
// The transpose reads through R and writes through W, so it moves an element by
// W o inverse(R), which is composed with the contraction's output map. The
// initial value has to be uniform, or it would need a transpose of its own.

#include "FusionPass.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUFOLDTRANSPOSESPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

static bool isTranspose(linalg::GenericOp op) {
  return isCopy(*op.getBody()) && isPrepared(op) && isPointwise(op) &&
         op.getIndexingMapsArray().front().isPermutation();
}

static void foldIntoProducer(RewriterBase &rewriter,
                             linalg::GenericOp transpose, Explainer explain) {
  assert(isTranspose(transpose) && "expected a transpose");
  auto op = transpose.getInputs()[0].getDefiningOp<linalg::GenericOp>();
  if (!isPrepared(op) || !isContraction(op))
    return;
  Explainer::Note note{op.getLoc(), "the contraction is here"};
  if (!op->hasOneUse())
    return explain(transpose.getLoc(), note,
                   "not folded into a contraction: that has other users");
  rewriter.setInsertionPoint(op);
  Value init = op.getOutputs()[0];
  Value scalar = getUniformScalar(rewriter, init);
  if (!scalar)
    return explain(transpose.getLoc(), note,
                   "not folded into a contraction: that adds to a tensor which "
                   "is not uniform");
  explain(transpose.getLoc(), note,
          "folded into a contraction: that saves a copy of {0}",
          Bytes{estimateBytes(init)});

  SmallVector<AffineMap> moves = transpose.getIndexingMapsArray();
  AffineMap permutation = moves[1].compose(inversePermutation(moves[0]));
  Value newInit = tensor::SplatOp::create(
      rewriter, op.getLoc(), scalar,
      applyPermutationMap<OpFoldResult>(permutation,
                                        getSizes(rewriter, op.getLoc(), init)));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.back() = permutation.compose(maps.back());
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  op.setDpsInitOperand(0, newInit);
  op.getResult(0).setType(newInit.getType());
  rewriter.setInsertionPoint(transpose);
  rewriter.replaceOp(transpose, castTo(rewriter, op.getLoc(), op.getResult(0),
                                       transpose.getResult(0).getType()));
}

namespace {
struct FoldTransposes : impl::CpuFoldTransposesPassBase<FoldTransposes> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    IRRewriter rewriter(&getContext());
    module.walk([&](linalg::GenericOp op) {
      if (isTranspose(op))
        foldIntoProducer(rewriter, op, Explainer(explain));
    });
  }
};
} // namespace

} // namespace mlir::tad::cpu
