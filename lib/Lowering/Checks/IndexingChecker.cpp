#include "IndexingChecker.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {

static std::string describeIndex(IndexedDim dim) {
  return llvm::formatv("shapes disagree: the index into operand {0}",
                       dim.operand->getOperandNumber());
}

/// Where `isEmpty`, the op has no iterations, and so reads nothing.
void IndexingChecker::checkAtPoint(IndexedDim dim, ValueRange point,
                                   Value isEmpty) {
  requireInRange(affine::expandAffineExpr(b, b.getLoc(), dim.index, point, {}),
                 dim.getTensor(), dim.dim, describeIndex(dim), isEmpty);
}

/// A linear index such as `2 * i + k` is least and greatest at two corners of
/// the iteration space.
void IndexingChecker::checkAtCorners(IndexedDim dim,
                                     ArrayRef<int64_t> coefficients,
                                     ArrayRef<Value> tripCounts,
                                     Value isEmpty) {
  // The product of a size with a coefficient up to this cannot wrap, and nor
  // can a sum of several.
  constexpr int64_t kSmallCoefficient = 16;
  SmallVector<Value> low(tripCounts.size(), index(0)), high;
  for (auto [loop, count, coefficient] :
       llvm::enumerate(tripCounts, coefficients)) {
    high.push_back(add(count, index(-1)));
    if (coefficient < -kSmallCoefficient || coefficient > kSmallCoefficient)
      requireSmallProduct(
          {b.createOrFold<arith::MaxSIOp>(high.back(), index(0)),
           index(coefficient)},
          describeIndex(dim) + " is out of range");
    if (coefficient < 0)
      std::swap(low[loop], high[loop]);
  }
  checkAtPoint(dim, low, isEmpty);
  checkAtPoint(dim, high, isEmpty);
}

/// An index such as `(i + 2) mod 4` may be least or greatest anywhere, so it is
/// checked in a nest of the loops on which it depends.
void IndexingChecker::checkAtEachPoint(IndexedDim dim,
                                       ArrayRef<Value> tripCounts,
                                       Value isEmpty) {
  OpBuilder::InsertionGuard guard(b);
  Value zero = index(0), one = index(1);
  SmallVector<Value> point(tripCounts.size(), zero);
  for (auto [loop, count] : llvm::enumerate(tripCounts)) {
    if (!dim.index.isFunctionOfDim(loop))
      continue;
    auto nest = scf::ForOp::create(b, zero, count, one);
    b.setInsertionPointToStart(nest.getBody());
    point[loop] = nest.getInductionVar();
  }
  checkAtPoint(dim, point, isEmpty);
}

void IndexingChecker::checkIndexing(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  SmallVector<IndexedDim, 8> dims = getIndexedDims(op);
  requireLoopSizesAgree(
      dims, [&](Value tensor, int64_t dim) { return size(tensor, dim); },
      /*trustsProducers=*/true);
  llvm::erase_if(dims, [](IndexedDim dim) { return dim.getLoop(); });
  if (dims.empty())
    return;

  Value isEmpty = arith::ConstantIntOp::create(b, 0, 1);
  SmallVector<Value> tripCounts;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    SmallVector<IndexedDim, 8> sources = getDimsOfLoop(op, loop);
    if (sources.empty())
      return;
    Value count = size(sources[0].getTensor(), sources[0].dim);
    tripCounts.push_back(count);
    isEmpty = b.createOrFold<arith::OrIOp>(
        isEmpty, compare(arith::CmpIPredicate::eq, count, index(0)));
  }
  for (IndexedDim dim : dims) {
    if (auto form = getLinearForm(dim.index, op.getNumLoops()))
      checkAtCorners(dim, ArrayRef(*form).drop_back(), tripCounts, isEmpty);
    else
      checkAtEachPoint(dim, tripCounts, isEmpty);
  }
}

} // namespace mlir::tad
