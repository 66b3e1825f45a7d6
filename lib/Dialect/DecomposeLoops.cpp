// Parallel and affine control flow, as `scf.for` and `scf.if`.

#include "tensorad/Dialect/Decompose.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"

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
              for (auto [region, running, term] : llvm::zip(
                       reduce.getReductions(), carried, reduce.getOperands())) {
                IRMapping operands = copies;
                operands.map(region.getArguments(),
                             ValueRange{running, copies.lookupOrDefault(term)});
                for (Operation &op : region.front().without_terminator())
                  b.clone(op, operands);
                next.push_back(operands.lookupOrDefault(
                    region.front().back().getOperand(0)));
              }
              return next;
            });
  return success();
}

static LogicalResult decomposeAffine(Operation *op) {
  RewritePatternSet patterns(op->getContext());
  populateAffineToStdConversionPatterns(patterns);
  ConversionTarget target(*op->getContext());
  target.addIllegalDialect<affine::AffineDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return applyPartialConversion(op, target, std::move(patterns));
}

LogicalResult tad::decomposeLoop(RewriterBase &rewriter, Operation *op) {
  if (auto loop = dyn_cast<scf::ForallOp>(op))
    return decomposeForall(loop, rewriter);
  if (auto loop = dyn_cast<scf::ParallelOp>(op))
    return decomposeParallel(loop, rewriter);
  if (isa<affine::AffineForOp, affine::AffineIfOp, affine::AffineParallelOp>(
          op))
    return decomposeAffine(op);
  return failure();
}
