// Turns the `scf.parallel` loops that must stay on one thread into `scf.for`.

#include "LoopsToLLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tad {

static bool isPlainSum(Region &reduction) {
  Block &body = reduction.front();
  Operation &sum = body.front();
  Type type = body.getArgument(0).getType();
  return isa<arith::AddFOp, arith::AddIOp>(sum) && type.isIntOrFloat() &&
         llvm::is_contained({32U, 64U}, type.getIntOrFloatBitWidth()) &&
         llvm::equal(sum.getOperands(), body.getArguments()) &&
         sum.getNextNode() == &body.back() &&
         body.back().getOperand(0) == sum.getResult(0);
}

/// Upstream's lowering to OpenMP fails on most reductions, starts others from a
/// wrong value, and takes more of the stack each time that one is reached.
static bool canReduceOnThreads(scf::ParallelOp loop) {
  return loop.getNumResults() == 0 ||
         (isa<FunctionOpInterface>(loop->getParentOp()) &&
          loop->getBlock()->isEntryBlock() &&
          llvm::all_of(loop.getBody()->back().getRegions(), isPlainSum));
}

/// Upstream's own rewrite crashes on a reduction that returns an argument.
static void runOnOneThread(scf::ParallelOp loop) {
  IRRewriter rewriter(loop);
  auto moveBody = [&](OpBuilder &b, Location, ValueRange indices,
                      ValueRange partials) {
    Block *body = b.getInsertionBlock();
    Operation *reduce = loop.getBody()->getTerminator();
    rewriter.inlineBlockBefore(loop.getBody(), body, body->end(), indices);
    scf::ValueVector next;
    for (auto [region, partial, term] : llvm::zip_equal(
             reduce->getRegions(), partials, reduce->getOperands())) {
      Operation *result = region.front().getTerminator();
      rewriter.inlineBlockBefore(&region.front(), reduce, {partial, term});
      next.push_back(result->getOperand(0));
      result->erase();
    }
    reduce->erase();
    return next;
  };
  OpBuilder b(loop);
  scf::LoopNest nest = scf::buildLoopNest(
      b, loop.getLoc(), loop.getLowerBound(), loop.getUpperBound(),
      loop.getStep(), loop.getInitVals(), moveBody);
  rewriter.replaceOp(loop, nest.results);
}

bool serializeParallelLoops(ModuleOp module, bool hasThreads) {
  SmallVector<scf::ParallelOp> loops;
  module.walk([&](scf::ParallelOp loop) { loops.push_back(loop); });
  DenseSet<Operation *> fallible;
  if (hasThreads && !loops.empty())
    fallible.insert_range(findFallibleParallelLoops(module));
  bool isAnyLeft = false;
  for (scf::ParallelOp loop : loops) {
    if (hasThreads && !fallible.contains(loop) && canReduceOnThreads(loop))
      isAnyLeft = true;
    else
      runOnOneThread(loop);
  }
  return isAnyLeft;
}

} // namespace mlir::tad
