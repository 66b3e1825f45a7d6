// `tad.scatter_add` as loops over its indices. Each iteration adds a window of
// the values to a slice, which is an ordinary kernel that runs in place.

#include "Tensors/Generics.h"
#include "Tensors/Slicing.h"
#include "Tensors/Steps.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {

static Value addWindow(OpBuilder &b, Location loc, ScatterAddOp op,
                       const Slice &window, ValueRange indices, Value dest) {
  Slice target(b, SmallVector<OpFoldResult>(op.getCoordinates().size(),
                                            b.getIndexAttr(1)));
  SmallVector<AffineExpr> position;
  auto next = indices.begin();
  for (auto [dim, coordinate] : llvm::enumerate(op.getCoordinates())) {
    if (coordinate == kIndexed) {
      target.offsets[dim] = *next++;
      position.push_back(b.getAffineConstantExpr(0));
      continue;
    }
    target.offsets[dim] = window.offsets[coordinate];
    target.sizes[dim] = window.sizes[coordinate];
    position.push_back(b.getAffineDimExpr(coordinate));
  }
  Value values = window.extract(b, loc, op.getValues());
  auto map = AffineMap::get(window.sizes.size(), 0, position, b.getContext());
  Value sum = createGeneric(
      b, loc, indexInOrder(values), {target.extract(b, loc, dest), map},
      [](OpBuilder &b, Location loc, ValueRange elements) {
        return createSum(b, loc, elements[1], elements[0]);
      });
  return target.insert(b, loc, sum, dest);
}

void decomposeScatter(RewriterBase &rewriter, ScatterAddOp op) {
  if (hasNoElements(op.getValues()) || hasNoElements(op.getDest())) {
    rewriter.replaceOp(op, op.getDest());
    return;
  }
  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  Slice window(rewriter, getSizes(rewriter, loc, op.getValues()));
  SmallVector<OpFoldResult> counts;
  for (int64_t dim : op.getIndexDims())
    counts.push_back(
        std::exchange(window.sizes[dim], rewriter.getIndexAttr(1)));

  auto addIfPresent = [&](OpBuilder &b, Location loc, ValueRange point,
                          ValueRange dest) -> SmallVector<Value> {
    for (auto [dim, position] : llvm::zip_equal(op.getIndexDims(), point))
      window.offsets[dim] = position;
    Value zero = arith::ConstantIndexOp::create(b, loc, 0);
    Value least = zero;
    SmallVector<Value> indices;
    for (Value tensor : op.getIndices()) {
      indices.push_back(tensor::ExtractOp::create(b, loc, tensor, point));
      least = arith::MinSIOp::create(b, loc, least, indices.back());
    }
    Value isPresent =
        arith::CmpIOp::create(b, loc, arith::CmpIPredicate::eq, least, zero);
    auto add = [&](OpBuilder &b, Location loc) {
      scf::YieldOp::create(b, loc,
                           addWindow(b, loc, op, window, indices, dest[0]));
    };
    auto skip = [&](OpBuilder &b, Location loc) {
      scf::YieldOp::create(b, loc, dest);
    };
    return scf::IfOp::create(b, loc, isPresent, add, skip).getResults();
  };
  rewriter.replaceOp(
      op, createLoopNest(rewriter, loc, counts, op.getDest(), addIfPresent));
}

} // namespace mlir::tad::cpu
