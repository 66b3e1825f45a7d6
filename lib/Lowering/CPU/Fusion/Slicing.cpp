#include "Slicing.h"

#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Steps.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::tad::cpu {

linalg::GenericOp cloneOnParts(OpBuilder &b, linalg::GenericOp op,
                               ValueRange parts,
                               ArrayRef<OpFoldResult> starts) {
  linalg::GenericOp copy = clone(
      b, op, ValueRange(parts.take_back(op.getNumResults())).getTypes(), parts);
  copy.walk([&](linalg::IndexOp index) {
    OpFoldResult start = starts[index.getDim()];
    if (isZeroInteger(start))
      return;
    ImplicitLocOpBuilder inner(index.getLoc(), index->getNextNode());
    auto shifted = arith::AddIOp::create(
        inner, index,
        getValueOrCreateConstantIndexOp(inner, index.getLoc(), start));
    index.getResult().replaceAllUsesExcept(shifted, shifted);
  });
  return copy;
}

/// Whether the loops that are `narrowed` only ever add to an index of `op`.
static bool canNarrow(linalg::GenericOp op, const BitVector &narrowed) {
  for (AffineMap map : op.getIndexingMapsArray()) {
    for (AffineExpr expr : map.getResults()) {
      auto form = getLinearForm(expr, op.getNumLoops());
      if (!form || llvm::any_of(narrowed.set_bits(), [&](unsigned loop) {
            return (*form)[loop] < 0;
          }))
        return false;
    }
  }
  return true;
}

/// The part of `operand` that the loops reach, once each starts at its entry in
/// `starts` and has lost its entry in `losses`.
static Value narrowOperand(ImplicitLocOpBuilder &b, Value operand,
                           AffineMap map, const Slice &loops,
                           ArrayRef<OpFoldResult> losses) {
  Slice part(b, getSizes(b, b.getLoc(), operand));
  bool isWhole = true;
  for (auto [expr, offset, size] :
       llvm::zip_equal(map.getResults(), part.offsets, part.sizes)) {
    SmallVector<int64_t> form = *getLinearForm(expr, map.getNumDims());
    for (auto [loop, loss] : llvm::enumerate(losses)) {
      if (form[loop] == 0 || isZeroInteger(loss))
        continue;
      auto scale = [&](OpFoldResult value) {
        return fold<arith::MulIOp>(b, value, b.getIndexAttr(form[loop]));
      };
      isWhole = false;
      offset = fold<arith::AddIOp>(b, offset, scale(loops.offsets[loop]));
      size = isa<AffineDimExpr>(expr)
                 ? loops.sizes[loop]
                 : fold<arith::MaxSIOp>(
                       b, fold<arith::SubIOp>(b, size, scale(loss)),
                       b.getIndexAttr(0));
    }
  }
  return isWhole ? operand : part.extract(b, b.getLoc(), operand);
}

/// Returns the op that computes just `slice`, if one was made.
static linalg::GenericOp narrowProducer(RewriterBase &rewriter,
                                        tensor::ExtractSliceOp slice) {
  auto op = slice.getSource().getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumResults() != 1 || !op->hasOneUse() ||
      op->getBlock() != slice->getBlock() || !slice.hasUnitStride() ||
      hasNoElements(slice) || !hasKernelForm(op) || hasEffects(*op.getBody()))
    return nullptr;
  AffineMap written = op.getIndexingMapsArray().back();
  if (!written.isProjectedPermutation())
    return nullptr;

  ImplicitLocOpBuilder b(op.getLoc(), slice);
  Slice loops(b, getLoopSizes(b, op));
  SmallVector<OpFoldResult> losses = loops.offsets;
  BitVector narrowed(op.getNumLoops());
  for (auto [dim, offset, size] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes())) {
    unsigned loop = written.getDimPosition(dim);
    losses[loop] = fold<arith::SubIOp>(b, loops.sizes[loop], size);
    narrowed[loop] = !isZeroInteger(losses[loop]);
    loops.offsets[loop] = offset;
    loops.sizes[loop] = size;
  }
  if (narrowed.none() || !canNarrow(op, narrowed))
    return nullptr;

  SmallVector<Value> parts;
  for (auto [operand, map] :
       llvm::zip_equal(op->getOperands(), op.getIndexingMapsArray()))
    parts.push_back(narrowOperand(b, operand, map, loops, losses));
  linalg::GenericOp smaller = cloneOnParts(b, op, parts, loops.offsets);
  // What is left of the slice is to drop dimensions.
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

void narrowProducers(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  SmallVector<tensor::ExtractSliceOp> slices;
  module.walk([&](tensor::ExtractSliceOp slice) { slices.push_back(slice); });
  SmallVector<linalg::GenericOp> narrowed;
  llvm::SmallPtrSet<Operation *, 8> isFinal;
  while (!slices.empty()) {
    tensor::ExtractSliceOp slice = slices.pop_back_val();
    // Each op is narrowed once, which keeps the time linear.
    if (isFinal.contains(slice.getSource().getDefiningOp()))
      continue;
    linalg::GenericOp smaller = narrowProducer(rewriter, slice);
    if (!smaller)
      continue;
    narrowed.push_back(smaller);
    isFinal.insert(smaller);
    for (Value part : smaller->getOperands())
      if (auto next = part.getDefiningOp<tensor::ExtractSliceOp>();
          next && next->hasOneUse() && !llvm::is_contained(slices, next))
        slices.push_back(next);
  }
  for (linalg::GenericOp op : llvm::reverse(narrowed))
    rebuild(rewriter, op);
}

} // namespace mlir::tad::cpu
