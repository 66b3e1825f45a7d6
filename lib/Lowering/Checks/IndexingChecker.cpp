#include "IndexingChecker.h"
#include "tensorad/Dialect/AffineLowering.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {

using arith::CmpIPredicate;
using llvm::formatv;

/// How a structured op indexes one dimension of an operand.
struct IndexingChecker::Use {
  OpOperand *operand;
  int64_t dim;
  AffineExpr expr;
  Value getTensor() const { return operand->get(); }
  std::string str() const {
    return formatv("dimension {0} of operand {1}", dim,
                   operand->getOperandNumber());
  }
  std::string describeIndex() const {
    return formatv("shapes disagree: the index into operand {0}",
                   operand->getOperandNumber());
  }
};

/// An index such as `2 * i + k` is extreme at a corner of the iteration space.
void IndexingChecker::checkAtCorners(const Use &use, ArrayRef<Value> counts,
                                     Value isEmpty) {
  // Times any size, a smaller factor cannot wrap, even in a sum of several.
  constexpr int64_t kSmallFactor = 16;
  auto map = AffineMap::get(counts.size(), 0, use.expr);
  SmallVector<int64_t> origin(counts.size());
  SmallVector<Value> low(counts.size(), index(0)), high;
  for (auto [loop, count] : llvm::enumerate(counts)) {
    SmallVector<int64_t> stepped = origin;
    stepped[loop] = 1;
    auto factor = int64_t(uint64_t(map.compose(stepped).front()) -
                          uint64_t(map.compose(origin).front()));
    high.push_back(add(count, index(-1)));
    if (factor < -kSmallFactor || factor > kSmallFactor)
      requireSmallProduct(
          {b.createOrFold<arith::MaxSIOp>(high.back(), index(0)),
           index(factor)},
          use.describeIndex() + " is out of range");
    if (factor < 0)
      std::swap(low[loop], high[loop]);
  }
  for (ValueRange corner : {ValueRange(low), ValueRange(high)})
    requireInRange(
        affine::expandAffineExpr(b, b.getLoc(), use.expr, corner, {}),
        use.getTensor(), use.dim, use.describeIndex(), isEmpty);
}

/// An index such as `(i + 2) mod 4` may be extreme anywhere.
void IndexingChecker::checkAtEachPoint(const Use &use, ArrayRef<Value> counts,
                                       Value isEmpty) {
  OpBuilder::InsertionGuard guard(b);
  Value zero = index(0), one = index(1);
  SmallVector<Value> point(counts.size(), zero);
  for (auto [loop, count] : llvm::enumerate(counts)) {
    if (!use.expr.isFunctionOfDim(loop))
      continue;
    auto nest = scf::ForOp::create(b, zero, count, one);
    b.setInsertionPointToStart(nest.getBody());
    point[loop] = nest.getInductionVar();
  }
  requireInRange(affine::expandAffineExpr(b, b.getLoc(), use.expr, point, {}),
                 use.getTensor(), use.dim, use.describeIndex(), isEmpty);
}

void IndexingChecker::checkIndexing(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  SmallVector<std::optional<Use>> firstUses(op.getNumLoops());
  SmallVector<Use> windows;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (int64_t dim = 0; dim < map.getNumResults(); ++dim) {
      Use use{&operand, dim, map.getResult(dim)};
      auto loop = dyn_cast<AffineDimExpr>(use.expr);
      if (!loop) {
        windows.push_back(use);
        continue;
      }
      std::optional<Use> &first = firstUses[loop.getPosition()];
      if (!first)
        first = use;
      else if (!haveSameSize(use.getTensor(), dim, first->getTensor(),
                             first->dim))
        requireEqual(size(use.getTensor(), dim),
                     size(first->getTensor(), first->dim),
                     use.str() + " differs from " + first->str());
    }
  }
  if (windows.empty() ||
      !llvm::all_of(firstUses, [](auto &use) { return use.has_value(); }))
    return;

  Value isEmpty = arith::ConstantIntOp::create(b, 0, 1);
  SmallVector<Value> counts;
  for (std::optional<Use> &first : firstUses) {
    counts.push_back(size(first->getTensor(), first->dim));
    isEmpty = b.createOrFold<arith::OrIOp>(
        isEmpty, compare(CmpIPredicate::eq, counts.back(), index(0)));
  }
  for (const Use &use : windows) {
    if (!getDivisors(use.expr).empty())
      checkAtEachPoint(use, counts, isEmpty);
    else
      checkAtCorners(use, counts, isEmpty);
  }
}

} // namespace mlir::tad
