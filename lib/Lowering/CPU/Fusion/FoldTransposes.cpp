// Moves transposes to where a contraction pays least for them.

#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Steps.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tad::cpu {

static Value transpose(OpBuilder &b, Location loc, Value tensor,
                       ArrayRef<int64_t> order) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto identity = b.getMultiDimIdentityMap(order.size());
  GenericBuilder builder(b, loc, getSizes(b, loc, tensor));
  builder.write(builder.read(tensor, identity),
                AffineMap::getPermutationMap(order, b.getContext()),
                type.clone(applyPermutation(type.getShape(), order)));
  return builder.finish().front();
}

/// A contraction packs a factor whose columns are not contiguous. In a loop
/// that does not change the factor, once is enough.
static void hoistLayout(linalg::GenericOp op, unsigned factor, unsigned other) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto column = dyn_cast<AffineDimExpr>(maps.back().getResults().back());
  if (!column || maps[other].isFunctionOfDim(column.getPosition()))
    return;
  Value tensor = op->getOperand(factor);
  auto type = cast<RankedTensorType>(tensor.getType());
  std::optional<unsigned> dim = maps[factor].getResultPosition(column);
  Operation *loop = op->getParentOp();
  if (!dim || *dim + 1 == type.getRank() ||
      estimateElements(type.getDimSize(*dim)) < 8 ||
      llvm::is_contained(type.getShape(), 1) ||
      !isa<scf::ForOp, scf::WhileOp>(loop) ||
      loop->isAncestor(tensor.getParentBlock()->getParentOp()))
    return;

  auto order = llvm::to_vector(llvm::seq(type.getRank()));
  std::rotate(order.begin() + *dim, order.begin() + *dim + 1, order.end());
  OpBuilder b(loop);
  op->setOperand(factor, transpose(b, op.getLoc(), tensor, order));
  maps[factor] =
      AffineMap::getPermutationMap(order, b.getContext()).compose(maps[factor]);
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
}

/// Makes the contraction that `copy` transposes write in that order at once.
static void absorbTranspose(RewriterBase &rewriter, linalg::GenericOp copy) {
  if (!copy.hasPureTensorSemantics() || !isPointwise(copy) ||
      !isCopy(*copy.getBody()))
    return;
  auto op = copy.getInputs()[0].getDefiningOp<linalg::GenericOp>();
  SmallVector<AffineMap> moves = copy.getIndexingMapsArray();
  if (!op || !op->hasOneUse() || !isContraction(op) ||
      !moves[0].isPermutation())
    return;
  rewriter.setInsertionPoint(op);
  Value init = op.getOutputs()[0];
  Value scalar = getUniformScalar(rewriter, init);
  if (!scalar)
    return;
  AffineMap order = moves.back().compose(inversePermutation(moves[0]));
  Value start = tensor::SplatOp::create(
      rewriter, op.getLoc(), scalar,
      applyPermutationMap<OpFoldResult>(order,
                                        getSizes(rewriter, op.getLoc(), init)));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.back() = order.compose(maps.back());
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  op.setDpsInitOperand(0, start);
  op.getResult(0).setType(start.getType());
  rewriter.setInsertionPoint(copy);
  rewriter.replaceOp(copy, castTo(rewriter, op.getLoc(), op.getResult(0),
                                  copy.getResult(0).getType()));
}

void absorbTransposes(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](linalg::GenericOp op) { absorbTranspose(rewriter, op); });
}

void hoistLayouts(ModuleOp module) {
  module.walk([](linalg::GenericOp op) {
    if (!op.hasPureTensorSemantics() || !isContraction(op))
      return;
    MultiplyAdd body = *matchMultiplyAdd(*op.getBody());
    hoistLayout(op, body.lhs, body.rhs);
    hoistLayout(op, body.rhs, body.lhs);
  });
}

} // namespace mlir::tad::cpu
