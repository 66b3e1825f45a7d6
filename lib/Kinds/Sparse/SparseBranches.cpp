// Updates in a branch. It yields their ids and values, every other branch
// yields ids of -1 for them, and they are made behind the op.

#include "Sinking.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Builders.h"

using namespace mlir;
using namespace mlir::tad;

/// What each of `yields` gives at `position`, as updates of one outer tensor.
static std::optional<SmallVector<RowSum>>
matchCommonBase(Operation *op, ArrayRef<Operation *> yields,
                unsigned position) {
  // Branches that choose between sparse values have only zeros in common.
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

/// Makes `maker` yield the values and ids of `update`, and the others
/// stand-ins.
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

bool tad::hoistFromBranches(RewriterBase &rewriter, Operation *op,
                            bool isRequired) {
  if (!op->getNumResults() || !llvm::all_of(op->getRegions(), [](Region &r) {
        return r.hasOneBlock();
      }))
    return false;
  SmallVector<Operation *> yields = llvm::map_to_vector(
      op->getRegions(), [](Region &r) { return r.front().getTerminator(); });

  SmallVector<std::pair<unsigned, RowSum>, 1> hoisted;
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
        !shouldHoist(total.updates, result, isRequired) ||
        !(isRequired || pays(Work::Collect, total.updates, result)))
      continue;
    for (auto [yield, sum] : llvm::zip(yields, *sums))
      for (const RowUpdate &update : sum.updates)
        yieldUpdate(rewriter, yields, yield, position, update);
    // An enclosing loop must not take this op for a reader of its accumulator.
    for (Operation *yield : yields) {
      rewriter.setInsertionPoint(yield);
      yield->setOperand(position, createZerosLike(rewriter, yield->getLoc(),
                                                  yield->getOperand(position)));
    }
    hoisted.emplace_back(position, std::move(total));
  }
  if (hoisted.empty())
    return false;

  op = appendResults(
      rewriter, op,
      yields.front()->getOperands().drop_front(numResults).getTypes());
  auto next = op->result_begin() + numResults;
  for (auto &[position, total] : hoisted) {
    for (RowUpdate &update : total.updates) {
      update.values = *next++;
      update.ids = *next++;
    }
    updateBehind(rewriter, op->getResult(position), total.base, total.updates);
  }
  return true;
}
