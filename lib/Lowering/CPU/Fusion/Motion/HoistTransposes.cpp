// `--tad-cpu-hoist-transposes`: transposes a factor once before a loop, where a
// contraction in the loop would pack it in each iteration.
//
//   scf.for ... {
//     %y = linalg.generic ins(%x at (i, k), %w at (j, k)) outs(at (i, j))
//
// becomes
//
//   %t = linalg.generic ins(%w at (j, k)) outs(at (k, j)) {}
//   scf.for ... {
//     %y = linalg.generic ins(%x at (i, k), %t at (k, j)) outs(at (i, j))
//
// The microkernel's vectors run along the last dimension of the result, j, so
// it needs the factor that has j to be contiguous along it. The backward loop
// of a recurrent network, and a loop over tiles, have such a factor.

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Lowering/CPU/Fusion/GenericBuilder.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUHOISTTRANSPOSESPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// A tensor whose dimension i is dimension `permutation[i]` of `tensor`.
static Value transpose(OpBuilder &b, Location loc, Value tensor,
                       ArrayRef<int64_t> permutation) {
  auto type = cast<RankedTensorType>(tensor.getType());
  assert(!llvm::is_contained(type.getShape(), 1) &&
         "a GenericBuilder has no loops of one iteration");
  auto identity = b.getMultiDimIdentityMap(permutation.size());
  GenericBuilder builder(b, loc, getSizes(b, loc, tensor));
  builder.write(builder.read(tensor, identity),
                AffineMap::getPermutationMap(permutation, b.getContext()),
                type.clone(applyPermutation(type.getShape(), permutation)));
  return builder.finish().front();
}

/// `factor` and `other` are the operand numbers of the factors of `op`.
static void hoistTranspose(linalg::GenericOp op, unsigned factor,
                           unsigned other, Explainer explain) {
  // With fewer columns, the kernel runs its vectors along another loop.
  constexpr double minColumns = 8;
  Operation *loop = op->getParentOp();
  assert((isa<scf::ForOp, scf::WhileOp>(loop)) && "expected an op in a loop");

  // The factor has to be the only one that varies along the result's last
  // dimension, and be strided along it.
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto column = dyn_cast<AffineDimExpr>(maps.back().getResults().back());
  if (!column || maps[other].isFunctionOfDim(column.getPosition()))
    return;
  Value tensor = op->getOperand(factor);
  auto type = cast<RankedTensorType>(tensor.getType());
  std::optional<unsigned> dim = maps[factor].getResultPosition(column);
  if (!dim || *dim + 1 == type.getRank() ||
      llvm::is_contained(type.getShape(), 1))
    return;
  if (loop->isAncestor(tensor.getParentBlock()->getParentOp()))
    return explain(
        op.getLoc(),
        "factor not transposed before the loop: it changes in the loop");
  if (double columns = estimateElements(type.getDimSize(*dim));
      columns < minColumns)
    return explain(op.getLoc(),
                   "factor not transposed before the loop: it has {0:f0} "
                   "columns (threshold {1:f0})",
                   columns, minColumns);
  explain(
      op.getLoc(),
      "factor transposed before the loop: each iteration would pack its {0}",
      Bytes{estimateBytes(tensor)});

  // That dimension becomes the last.
  auto permutation = llvm::to_vector(llvm::seq(type.getRank()));
  std::rotate(permutation.begin() + *dim, permutation.begin() + *dim + 1,
              permutation.end());
  OpBuilder b(loop);
  op->setOperand(factor, transpose(b, op.getLoc(), tensor, permutation));
  maps[factor] = AffineMap::getPermutationMap(permutation, b.getContext())
                     .compose(maps[factor]);
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
}

namespace {
struct HoistTransposes : impl::CpuHoistTransposesPassBase<HoistTransposes> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    module.walk([&](linalg::GenericOp op) {
      // Not `isPrepared`, since a tile may have a dimension of size one.
      if (!isa<scf::ForOp, scf::WhileOp>(op->getParentOp()) || !isKernel(op) ||
          !isContraction(op))
        return;
      MultiplyAdd body = *matchMultiplyAdd(*op.getBody());
      hoistTranspose(op, body.lhs, body.rhs, Explainer(explain));
      hoistTranspose(op, body.rhs, body.lhs, Explainer(explain));
    });
  }
};
} // namespace

} // namespace mlir::tad::cpu
