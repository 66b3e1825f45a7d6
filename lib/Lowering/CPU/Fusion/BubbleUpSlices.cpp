// `--tad-cpu-bubble-up-slices`: computes no more of a tensor than the slice of
// it that is used.
//
//   %y = linalg.generic ins(%x : tensor<100xf32>) { math.exp }
//   %s = tensor.extract_slice %y[10] [20] [1]
//
// becomes
//
//   %t = tensor.extract_slice %x[10] [20] [1]
//   %s = linalg.generic ins(%t : tensor<20xf32>) { math.exp }
//
// The result's map is a projected permutation, so the slice is a range of some
// loops: loop i starts at offset(i), and runs trim(i) fewer iterations. An
// operand dimension that is indexed by the sum of c(i) * i, with no c(i) below
// zero, then starts at the sum of c(i) * offset(i), and is shorter by the sum
// of c(i) * trim(i). That covers the windows of a convolution. The new slices
// move up through their own producers in turn.

#include "FusionPass.h"
#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Slicing.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUBUBBLEUPSLICESPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether each index of `op` is linear, and grows with the `sliced` loops.
static bool canSliceOperands(linalg::GenericOp op, const BitVector &sliced) {
  for (AffineMap map : op.getIndexingMapsArray()) {
    for (AffineExpr expr : map.getResults()) {
      auto form = getLinearForm(expr, op.getNumLoops());
      if (!form || llvm::any_of(sliced.set_bits(), [&](unsigned loop) {
            return (*form)[loop] < 0;
          }))
        return false;
    }
  }
  return true;
}

/// The slice of `operand` that `map` reaches from the ranges `loops`, each of
/// which has its entry in `trims` fewer iterations than the whole loop.
static Value sliceOperand(ImplicitLocOpBuilder &b, Value operand, AffineMap map,
                          const Slice &loops, ArrayRef<OpFoldResult> trims) {
  assert(isLinear(map) && "expected a map that canSliceOperands accepts");
  Slice slice(b, getSizes(b, b.getLoc(), operand));
  bool isWhole = true;
  for (auto [expr, offset, size] :
       llvm::zip_equal(map.getResults(), slice.offsets, slice.sizes)) {
    SmallVector<int64_t> form = *getLinearForm(expr, map.getNumDims());
    for (auto [loop, trim] : llvm::enumerate(trims)) {
      if (form[loop] == 0 || isZeroInteger(trim))
        continue;
      auto scale = [&](OpFoldResult value) {
        return fold<arith::MulIOp>(b, value, b.getIndexAttr(form[loop]));
      };
      isWhole = false;
      offset = fold<arith::AddIOp>(b, offset, scale(loops.offsets[loop]));
      // With an empty range, a strided window would get a negative size.
      size = isa<AffineDimExpr>(expr)
                 ? loops.sizes[loop]
                 : fold<arith::MaxSIOp>(
                       b, fold<arith::SubIOp>(b, size, scale(trim)),
                       b.getIndexAttr(0));
    }
  }
  return isWhole ? operand : slice.extract(b, b.getLoc(), operand);
}

/// Why `op` has to compute more than `slice` of its result, or else null.
static const char *findObstacle(linalg::GenericOp op,
                                tensor::ExtractSliceOp slice) {
  if (op.getNumResults() != 1 || !op->hasOneUse())
    return "it has other users or results";
  // In a loop, the op would run once for each iteration.
  if (op->getBlock() != slice->getBlock())
    return "the slice is in another block";
  if (!slice.hasUnitStride() || hasNoElements(slice))
    return "the slice is strided or empty";
  if (hasEffects(*op.getBody()))
    return "it makes a run-time check of each element";
  if (!op.getIndexingMapsArray().back().isProjectedPermutation())
    return "its result is not indexed by plain loops";
  return nullptr;
}

/// Replaces `slice` and the generic that it reads with a generic on slices, and
/// returns that. Returns null if there is no such rewrite.
static linalg::GenericOp bubbleUp(RewriterBase &rewriter,
                                  tensor::ExtractSliceOp slice,
                                  Explainer explain) {
  auto op = slice.getSource().getDefiningOp<linalg::GenericOp>();
  if (!isPrepared(op))
    return nullptr;
  Explainer::Note note{slice.getLoc(), "the slice is here"};
  if (const char *obstacle = findObstacle(op, slice)) {
    explain(op.getLoc(), note, "computed whole: {0}", obstacle);
    return nullptr;
  }

  // Turn the slice of the result into a range of each loop.
  AffineMap resultMap = op.getIndexingMapsArray().back();
  ImplicitLocOpBuilder b(op.getLoc(), slice);
  Slice loops(b, getLoopSizes(b, op));
  SmallVector<OpFoldResult> trims(op.getNumLoops(), b.getIndexAttr(0));
  BitVector sliced(op.getNumLoops());
  for (auto [dim, offset, size] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes())) {
    unsigned loop = resultMap.getDimPosition(dim);
    trims[loop] = fold<arith::SubIOp>(b, loops.sizes[loop], size);
    sliced[loop] = !isZeroInteger(trims[loop]);
    loops.offsets[loop] = offset;
    loops.sizes[loop] = size;
  }
  if (sliced.none())
    return nullptr;
  if (!canSliceOperands(op, sliced)) {
    explain(
        op.getLoc(), note,
        "computed whole: an index into an operand runs backwards or divides");
    return nullptr;
  }
  explain(op.getLoc(), note, "computed only for a slice: {0} of {1}",
          Bytes{estimateBytes(slice)}, Bytes{estimateBytes(op.getResult(0))});

  SmallVector<Value> operands;
  for (auto [operand, map] :
       llvm::zip_equal(op->getOperands(), op.getIndexingMapsArray()))
    operands.push_back(sliceOperand(b, operand, map, loops, trims));
  linalg::GenericOp smaller = cloneOnSlices(b, op, operands, loops.offsets);
  // A rank-reducing slice still has to drop its dimensions.
  Slice whole(b, slice.getMixedSizes());
  Value result = castTo(b, b.getLoc(), smaller.getResult(0),
                        slice.getType().clone(slice.getStaticSizes()));
  rewriter.replaceOp(slice, result.getType() == slice.getType()
                                ? result
                                : tensor::ExtractSliceOp::create(
                                      b, slice.getType(), result, whole.offsets,
                                      whole.sizes, whole.strides));
  rewriter.eraseOp(op);
  return smaller;
}

namespace {
struct BubbleUpSlices : impl::CpuBubbleUpSlicesPassBase<BubbleUpSlices> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    IRRewriter rewriter(&getContext());
    SetVector<Operation *> worklist;
    module.walk([&](tensor::ExtractSliceOp slice) { worklist.insert(slice); });
    SetVector<Operation *> sliced;
    while (!worklist.empty()) {
      auto slice = cast<tensor::ExtractSliceOp>(worklist.pop_back_val());
      // Each op is sliced once, which keeps the time linear.
      if (sliced.contains(slice.getSource().getDefiningOp()))
        continue;
      linalg::GenericOp smaller = bubbleUp(rewriter, slice, Explainer(explain));
      if (!smaller)
        continue;
      sliced.insert(smaller);
      for (Value operand : smaller->getOperands())
        if (auto next = operand.getDefiningOp<tensor::ExtractSliceOp>();
            next && next->hasOneUse())
          worklist.insert(next);
    }
    // Restore the prepared form, since a slice may have left loops of one
    // iteration. Producers go first.
    for (Operation *op : llvm::reverse(sliced))
      rebuild(rewriter, cast<linalg::GenericOp>(op));
  }
};
} // namespace

} // namespace mlir::tad::cpu
