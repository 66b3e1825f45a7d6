// Turns the `scf.parallel` loops that must stay on one thread into `scf.for`.

#include "Dialect/Workarounds/ControlFlow.h"
#include "LoopsToLLVM.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {

/// Replaces `loop` by a nest of `scf.for` that carries its reductions.
/// Upstream's pattern, outside a conversion that can roll back, crashes on a
/// reduction that returns one of its arguments.
///
/// Reproducer: ControlFlow/reduce-to-argument.mlir
static void convertToForLoops(scf::ParallelOp loop) {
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
    if (hasThreads && !fallible.contains(loop) &&
        workarounds::canLowerToOpenMP(loop))
      isAnyLeft = true;
    else
      convertToForLoops(loop);
  }
  return isAnyLeft;
}

} // namespace mlir::tad
