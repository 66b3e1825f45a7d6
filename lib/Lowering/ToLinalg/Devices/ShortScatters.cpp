// A scatter becomes loops, which run on a device's host, with a transfer for
// each index. Where each row has only a few indices of its own, as in the
// gradient of a cross entropy, one parallel op can compare them with each
// position in the row:
//
//   out[b, ids[b, k]] += v[b, k]
// ->
//   out[b, j] += ids[b, k] == j ? v[b, k] : 0

#include "Devices.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::tad;

static bool isShort(ScatterAddOp op) {
  constexpr int64_t kMostIndices = 32;
  ArrayRef<int64_t> coordinates = op.getCoordinates();
  double numIndices = 1;
  bool hasRows = false;
  for (auto [dim, size] :
       llvm::enumerate(op.getValues().getType().getShape())) {
    auto uses = llvm::count(coordinates, int64_t(dim));
    if (uses > 1 || (uses == 0 && ShapedType::isDynamic(size)))
      return false;
    numIndices *= uses ? 1 : double(size);
    hasRows |= uses && llvm::is_contained(op.getIndexDims(), int64_t(dim));
  }
  // A loop must not visit all of a tensor that it updates in place.
  return hasRows && numIndices <= kMostIndices && !op.getIndices().empty() &&
         (isZero(op.getDest()) || !op->getParentOfType<LoopLikeOpInterface>());
}

void tad::expandShortScatter(RewriterBase &rewriter, ScatterAddOp op) {
  Value values = op.getValues(), dest = op.getDest();
  if (!isa<FloatType>(getElementTypeOrSelf(dest)) || hasNoElements(values) ||
      hasNoElements(dest) || !isShort(op))
    return;
  Location loc = op.getLoc();
  ArrayRef<int64_t> coordinates = op.getCoordinates();

  // There is a loop for each dimension of the result, and then one for each
  // dimension of the values that the result lacks.
  auto numLoops = std::ssize(coordinates);
  SmallVector<int64_t> valueLoops, indexedLoops;
  for (int64_t dim : llvm::seq(op.getValues().getType().getRank())) {
    const int64_t *found = llvm::find(coordinates, dim);
    valueLoops.push_back(
        found == coordinates.end() ? numLoops++ : found - coordinates.begin());
  }
  // The values may have fewer rows than the result.
  Slice written(rewriter, getSizes(rewriter, loc, dest));
  bool isWhole = true;
  for (auto [dim, coordinate] : llvm::enumerate(coordinates)) {
    if (coordinate == kIndexed) {
      indexedLoops.push_back(int64_t(dim));
    } else if (!haveSameSize(dest, int64_t(dim), values, coordinate)) {
      written.sizes[dim] = getSize(rewriter, loc, values, coordinate);
      isWhole = false;
    }
  }

  SmallVector<Indexed> inputs = {indexBy(values, numLoops, valueLoops)};
  auto indexLoops = llvm::map_to_vector(
      op.getIndexDims(), [&](int64_t dim) { return valueLoops[dim]; });
  for (Value indices : op.getIndices())
    inputs.push_back(indexBy(indices, numLoops, indexLoops));
  Indexed output =
      indexBy(isWhole ? dest : written.extract(rewriter, loc, dest), numLoops,
              llvm::to_vector(llvm::seq<int64_t>(coordinates.size())));
  Value sum = createGeneric(
      rewriter, loc, inputs, output,
      [&](OpBuilder &b, Location loc, ValueRange elements) {
        Value term = elements.front();
        Value zero = createScalar(b, loc, term.getType(), -0.0);
        for (auto [loop, index] :
             llvm::zip(indexedLoops, elements.drop_front())) {
          Value isHere =
              arith::CmpIOp::create(b, loc, arith::CmpIPredicate::eq, index,
                                    linalg::IndexOp::create(b, loc, loop));
          term = arith::SelectOp::create(b, loc, isHere, term, zero);
        }
        return createSum(b, loc, elements.back(), term);
      });
  rewriter.replaceOp(op,
                     isWhole ? sum : written.insert(rewriter, loc, sum, dest));
}
