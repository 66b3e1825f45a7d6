// Computes again, in each user, what costs less than reading it from memory.

#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Steps.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Decompose.h"

namespace mlir::tad::cpu {

/// Whether `op` only moves elements, and perhaps changes their sign.
static bool isRearrangement(linalg::GenericOp op) {
  return isPointwise(op) && op.getNumDpsInputs() == 1 &&
         llvm::all_of(op.getBody()->without_terminator(),
                      llvm::IsaPred<arith::NegFOp>);
}

/// Whether `op` makes a large tensor from small ones in a few instructions, as
/// a mask or a one-hot encoding does.
static bool isCheapExpansion(linalg::GenericOp op) {
  constexpr int64_t mostInstructions = 4;
  return isPointwise(op) && getCost(*op.getBody()) <= mostInstructions &&
         llvm::none_of(*op.getBody(),
                       llvm::IsaPred<tensor::ExtractOp, scf::IfOp>) &&
         llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           return getUnusedDimsBitVector(op.getMatchingIndexingMap(input))
               .any();
         });
}

/// Splits an op that repeats its work along some loops into a smaller op and a
/// broadcast, which its users will fold in turn.
static void factorOutBroadcast(RewriterBase &rewriter, linalg::GenericOp op) {
  if (!isPointwise(op) || isCopy(*op.getBody()))
    return;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap written = maps.pop_back_val();
  llvm::SmallBitVector repeated(op.getNumLoops(), true);
  for (AffineMap map : maps)
    repeated &= getUnusedDimsBitVector(map);
  op.walk([&](linalg::IndexOp index) { repeated.reset(index.getDim()); });
  // An empty loop must still keep the body from running.
  SmallVector<int64_t> known = getStaticLoopSizes(op);
  bool extracts = op.walk([](tensor::ExtractOp) {
                      return WalkResult::interrupt();
                    }).wasInterrupted();
  if (repeated.none() ||
      ((extracts || !isHarmless(op)) &&
       llvm::any_of(known, [](int64_t size) { return size <= 0; })))
    return;

  rewriter.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes = getLoopSizes(rewriter, op);
  SmallVector<AffineExpr> loops(sizes.size(),
                                rewriter.getAffineConstantExpr(0));
  SmallVector<AffineExpr> kept;
  SmallVector<OpFoldResult> keptSizes;
  SmallVector<int64_t> shape;
  for (unsigned dim = 0; dim < written.getNumResults(); ++dim) {
    unsigned loop = written.getDimPosition(dim);
    if (repeated[loop])
      continue;
    loops[loop] = rewriter.getAffineDimExpr(kept.size());
    kept.push_back(written.getResult(dim));
    keptSizes.push_back(sizes[loop]);
    shape.push_back(known[loop]);
  }
  MLIRContext *context = op.getContext();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  GenericBuilder small(rewriter, op.getLoc(), keptSizes);
  small.write(
      small.compute(op, AffineMap::get(kept.size(), 0, loops, context))[0],
      rewriter.getMultiDimIdentityMap(kept.size()), type.clone(shape));
  Value distinct = small.finish()[0];
  GenericBuilder broadcast(rewriter, op.getLoc(), sizes);
  broadcast.write(
      broadcast.read(distinct, AffineMap::get(sizes.size(), 0, kept, context)),
      written, type);
  rewriter.replaceOp(op, broadcast.finish());
}

void foldCheapProducers(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](linalg::GenericOp op) {
    if (!op.hasPureTensorSemantics() || !hasKernelForm(op))
      return;
    // Anything more in the body of a contraction would lose it its microkernel.
    auto isCheap = [onlyMoves = isContraction(op)](linalg::GenericOp producer) {
      return isRearrangement(producer) ||
             (!onlyMoves && isCheapExpansion(producer));
    };
    if (llvm::any_of(op.getInputs(), [&](Value input) {
          auto producer = input.getDefiningOp<linalg::GenericOp>();
          return producer ? isCheap(producer)
                          : getViewed(input).getDefiningOp<tensor::SplatOp>() !=
                                nullptr;
        }))
      op = rebuild(rewriter, op, isCheap);
    if (op)
      factorOutBroadcast(rewriter, op);
  });
}

} // namespace mlir::tad::cpu
