// Sinks row updates out of a branch. The region that made an update yields its
// values and ids, and every other region yields ids of -1, which add nothing:
//
//   %g = scf.if %c { yield tad.scatter_add %v into %base[%i] }
//        else { yield %base }
//
// becomes
//
//   %vs, %is = scf.if %c { yield %v, %i } else { yield %zeros, %minus_ones }
//   %g = tad.scatter_add %vs into %base[%is]

#include "Sinking.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Builders.h"

using namespace mlir;
using namespace mlir::tad;

/// Matches operand `position` of each of `yields` as updates of one base, which
/// is zeros or is defined outside `op`.
static std::optional<SmallVector<RowSum>>
matchCommonBase(Operation *op, ArrayRef<Operation *> yields,
                unsigned position) {
  // Follow the updates inside `op` first. If the bases differ, follow them
  // further out: two different sparse values still have zeros as a common base.
  for (bool looksOutside : {false, true}) {
    SmallVector<RowSum> sums =
        llvm::map_to_vector(yields, [&](Operation *yield) {
          return matchRowSum(yield->getOperand(position), [&](Operation *link) {
            return looksOutside || op->isProperAncestor(link);
          });
        });
    Value base = sums.front().base;
    if (base && op->isAncestor(base.getParentBlock()->getParentOp()))
      return std::nullopt;
    if (llvm::all_of(sums, [&](const RowSum &sum) { return sum.base == base; }))
      return sums;
  }
  return std::nullopt;
}

/// Makes the terminator `maker` also yield the values and ids of `update`, and
/// the rest of `yields` an update that adds nothing.
static void yieldUpdate(OpBuilder &builder, ArrayRef<Operation *> yields,
                        Operation *maker, unsigned position,
                        const RowUpdate &update) {
  for (Operation *yield : yields) {
    Location loc = yield->getLoc();
    builder.setInsertionPoint(yield);
    SmallVector<OpFoldResult> sizes =
        getOuterSizes(builder, update, yield->getOperand(position));
    if (yield == maker) {
      appendOperands(yield, {update.values, castIds(builder, update, sizes)});
      continue;
    }
    Value nowhere = createScalar(builder, loc, builder.getIndexType(), -1);
    appendOperands(
        yield,
        {createZeros(builder, loc, update.values.getType(), sizes),
         createFilled(builder, loc, getIdSizes(update, sizes), nowhere)});
  }
}

bool tad::sinkFromBranches(RewriterBase &rewriter, Operation *op,
                           bool isRequired) {
  if (!op->getNumResults() || !llvm::all_of(op->getRegions(), [](Region &r) {
        return r.hasOneBlock();
      }))
    return false;
  SmallVector<Operation *> yields = llvm::map_to_vector(
      op->getRegions(), [](Region &r) { return r.front().getTerminator(); });

  SmallVector<std::pair<unsigned, RowSum>, 1> sunk;
  unsigned numResults = op->getNumResults();
  for (unsigned position : llvm::seq(numResults)) {
    Value result = op->getResult(position);
    auto sums = matchCommonBase(op, yields, position);
    if (!sums || !isFloatOrTensor(result.getType()))
      continue;
    RowSum total{sums->front().base, {}};
    for (const RowSum &sum : *sums)
      llvm::append_range(total.updates, sum.updates);
    if (total.updates.empty() ||
        !shouldSink(total.updates, result, isRequired) ||
        !(isRequired ||
          isSparseProfitable(SparseWork::SortOrTape, total.updates, result)))
      continue;
    for (auto [yield, sum] : llvm::zip(yields, *sums))
      for (const RowUpdate &update : sum.updates)
        yieldUpdate(rewriter, yields, yield, position, update);
    // The old result is dead. Yield zeros for it, or this op would still read
    // the base, and keep an enclosing loop from sinking its own updates.
    for (Operation *yield : yields) {
      rewriter.setInsertionPoint(yield);
      yield->setOperand(position, createZerosLike(rewriter, yield->getLoc(),
                                                  yield->getOperand(position)));
    }
    sunk.emplace_back(position, std::move(total));
  }
  if (sunk.empty())
    return false;

  op = appendResults(
      rewriter, op,
      yields.front()->getOperands().drop_front(numResults).getTypes());
  auto next = op->result_begin() + numResults;
  for (auto &[position, total] : sunk) {
    for (RowUpdate &update : total.updates) {
      update.values = *next++;
      update.ids = *next++;
    }
    replaceWithUpdates(rewriter, op->getResult(position), total.base,
                       total.updates);
  }
  return true;
}
