// Parallel and affine control flow, as `scf.for` and `scf.if`.

#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

/// Replaces a parallel loop by a nest of `scf.for`, in which `update` gives the
/// next carried values from the terminator and the copies of the body's values.
static void
serialize(LoopLikeOpInterface loop, ValueRange inits, RewriterBase &rewriter,
          function_ref<SmallVector<Value>(OpBuilder &, IRMapping &, ValueRange)>
              update) {
  auto materialize =
      [&](const std::optional<SmallVector<OpFoldResult>> &values) {
        return getValueOrCreateConstantIndexOp(
            rewriter, loop.getLoc(),
            values.value_or(SmallVector<OpFoldResult>()));
      };
  Block &body = loop->getRegion(0).front();
  auto iterate = [&](OpBuilder &b, Location, ValueRange point,
                     ValueRange carried) {
    IRMapping copies;
    copies.map(body.getArguments(), llvm::concat<Value>(point, carried));
    for (Operation &op : body.without_terminator())
      b.clone(op, copies);
    return update(b, copies, carried);
  };
  rewriter.replaceOp(
      loop, scf::buildLoopNest(rewriter, loop.getLoc(),
                               materialize(loop.getLoopLowerBounds()),
                               materialize(loop.getLoopUpperBounds()),
                               materialize(loop.getLoopSteps()), inits, iterate)
                .results);
}

static LogicalResult decomposeForall(scf::ForallOp loop,
                                     RewriterBase &rewriter) {
  auto writes = loop.getTerminator().getYieldingOps();
  for (Operation &write : writes)
    if (!isa<tensor::ParallelInsertSliceOp>(write))
      return failure();
  serialize(
      loop, loop.getOutputs(), rewriter,
      [&](OpBuilder &b, IRMapping &copies, ValueRange carried) {
        SmallVector<Value> outputs = carried;
        for (Operation &op : writes) {
          auto write = cast<tensor::ParallelInsertSliceOp>(b.clone(op, copies));
          Value &output =
              outputs[llvm::find(carried, write.getDest()) - carried.begin()];
          output = tensor::InsertSliceOp::create(
              b, write.getLoc(), write.getSource(), output,
              write.getMixedOffsets(), write.getMixedSizes(),
              write.getMixedStrides());
          write.erase();
        }
        return outputs;
      });
  return success();
}

static LogicalResult decomposeParallel(scf::ParallelOp loop,
                                       RewriterBase &rewriter) {
  auto reduce = cast<scf::ReduceOp>(loop.getBody()->back());
  serialize(loop, loop.getInitVals(), rewriter,
            [&](OpBuilder &b, IRMapping &copies, ValueRange carried) {
              SmallVector<Value> next;
              for (auto [region, running, term] : llvm::zip_equal(
                       reduce.getReductions(), carried, reduce.getOperands()))
                next.push_back(tad::inlineBlock(
                    b, region.front(), {running, copies.lookupOrDefault(term)},
                    copies)[0]);
              return next;
            });
  return success();
}

/// `lowerAffine` makes a loop without results an `scf.parallel`, which is the
/// last op that it builds.
static LogicalResult decomposeAffineParallel(affine::AffineParallelOp loop,
                                             RewriterBase &rewriter) {
  assert(loop.getNumResults() == 0 && "expected a loop without reductions");
  Operation *next = loop->getNextNode();
  if (failed(tad::lowerAffine(loop)))
    return failure();
  auto parallel = cast<scf::ParallelOp>(next->getPrevNode());
  rewriter.setInsertionPoint(parallel);
  return decomposeParallel(parallel, rewriter);
}

LogicalResult tad::decomposeLoop(RewriterBase &rewriter, Operation *op) {
  if (auto loop = dyn_cast<scf::ForallOp>(op))
    return decomposeForall(loop, rewriter);
  if (auto loop = dyn_cast<scf::ParallelOp>(op))
    return decomposeParallel(loop, rewriter);
  if (auto loop = dyn_cast<affine::AffineParallelOp>(op);
      loop && op->getNumResults() == 0)
    return decomposeAffineParallel(loop, rewriter);
  if (isa<affine::AffineForOp, affine::AffineIfOp, affine::AffineParallelOp>(
          op))
    return lowerAffine(op);
  return failure();
}
