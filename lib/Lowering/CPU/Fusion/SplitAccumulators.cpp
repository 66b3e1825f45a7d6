// `--tad-cpu-split-accumulators`: a long sum that starts from the result of
// another generic starts from zero instead, and the two are added afterwards.
//
//   %a = linalg.generic ins(%x at (i, j)) outs(%zeros at (j)) { arith.addf }
//   %b = linalg.generic ins(%y at (i, j)) outs(%a at (j)) { arith.addf }
//
// becomes
//
//   %a = linalg.generic ins(%x at (i, j)) outs(%zeros at (j)) { arith.addf }
//   %p = linalg.generic ins(%y at (i, j)) outs(%zeros at (j)) { arith.addf }
//   %b = linalg.generic ins(%a, %p at (j)) outs(at (j)) { arith.addf }
//
// The gradient of a weight that is used twice has the first form, in which %b
// cannot start until all of %a is known. In the second form the sums can share
// a loop nest, or a loop over tiles. This reassociates a reduction, as the
// kernels do anyway.

#include "Dialect/Utils/Reductions.h"
#include "FusionPass.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Target.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUSPLITACCUMULATORSPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether `op` adds to the result of another generic in its block.
static bool continuesSum(linalg::GenericOp op) {
  if (op.getNumResults() != 1)
    return false;
  auto previous =
      getViewed(op.getOutputs()[0]).getDefiningOp<linalg::GenericOp>();
  return previous && previous->getBlock() == op->getBlock() && isPrepared(op) &&
         matchCombiner(op.getRegionOutputArgs()[0], 0) ==
             vector::CombiningKind::ADD;
}

/// The extra addition is a pass over the accumulator. It pays if that is small
/// beside an input, and the input is too large to be read again for free.
static bool isProfitable(linalg::GenericOp op, Explainer explain) {
  constexpr double minReductionFactor = 16;
  double accumulator = estimateBytes(op.getOutputs()[0]);
  double threshold =
      std::max(minReductionFactor * accumulator, cacheBytes / 4.0);
  double largest = 0;
  for (Value input : op.getInputs())
    largest = std::max(largest, estimateBytes(input));
  bool splits = largest >= threshold;
  explain(op.getLoc(),
          "accumulator {0}: the sum reads {1} (threshold {2}) into {3}",
          splits ? "split" : "not split", Bytes{largest}, Bytes{threshold},
          Bytes{accumulator});
  return splits;
}

static void splitAccumulator(linalg::GenericOp op) {
  assert(continuesSum(op) && "expected a sum that starts from another");
  Value init = op.getOutputs()[0];
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<OpFoldResult> sizes = getSizes(b, b.getLoc(), init);
  Value zero = arith::ConstantOp::create(
      b, getIdentity(vector::CombiningKind::ADD, getElementTypeOrSelf(init)));
  op.setDpsInitOperand(0, tensor::SplatOp::create(b, zero, sizes));
  b.setInsertionPointAfter(op);
  Value partial = op.getResult(0);
  Value sum = createGeneric(
      b, b.getLoc(), {indexInOrder(init), indexInOrder(partial)},
      indexInOrder(createEmpty(b, b.getLoc(), sizes, zero.getType())),
      [](OpBuilder &b, Location loc, ValueRange terms) {
        return createSum(b, loc, terms[0], terms[1]);
      });
  partial.replaceAllUsesExcept(sum, sum.getDefiningOp());
}

namespace {
struct SplitAccumulators
    : impl::CpuSplitAccumulatorsPassBase<SplitAccumulators> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    for (Block *block : getStraightLineBlocks(module))
      for (auto op : llvm::to_vector(block->getOps<linalg::GenericOp>()))
        if (continuesSum(op) && isProfitable(op, Explainer(explain)))
          splitAccumulator(op);
  }
};
} // namespace

} // namespace mlir::tad::cpu
