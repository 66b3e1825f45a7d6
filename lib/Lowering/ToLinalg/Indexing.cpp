#include "Indexing.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

/// Calls `access` at one position of the tensor that a gather reads or a
/// scatter updates. Each of `coordinates` names a dimension of `point`, or is
/// `kIndexed` and takes the next of `indices`. A negative index stands for no
/// element: `access` is then skipped, and the result is `otherwise`.
static Value accessIfPresent(OpBuilder &builder, Location loc,
                             ArrayRef<int64_t> coordinates, ValueRange point,
                             ValueRange indices, Value otherwise,
                             ScalarBody access) {
  SmallVector<Value> position;
  auto next = indices.begin();
  for (int64_t coordinate : coordinates)
    position.push_back(coordinate == kIndexed ? *next++ : point[coordinate]);
  if (indices.empty())
    return access(builder, loc, position);

  Value least = indices.front();
  for (Value index : indices.drop_front())
    least = arith::MinSIOp::create(builder, loc, least, index);
  Value isPresent =
      arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::sge, least,
                            arith::ConstantIndexOp::create(builder, loc, 0));
  return scf::IfOp::create(
             builder, loc, isPresent,
             [&](OpBuilder &b, Location loc) {
               scf::YieldOp::create(b, loc, access(b, loc, position));
             },
             [&](OpBuilder &b, Location loc) {
               scf::YieldOp::create(b, loc, otherwise);
             })
      .getResult(0);
}

void tad::lower(RewriterBase &rewriter, GatherOp op) {
  Location loc = op.getLoc();
  RankedTensorType type = op.getType();
  SmallVector<Indexed> indices =
      llvm::map_to_vector(op.getIndices(), [&](Value index) {
        return indexBy(index, type.getRank(), op.getIndexDims());
      });
  Value zero = createScalar(rewriter, loc, type.getElementType(), 0);
  Value empty = tensor::EmptyOp::create(rewriter, loc, type, op.getSizes());
  auto read = [&](OpBuilder &b, Location loc, ValueRange position) {
    return tensor::ExtractOp::create(b, loc, op.getSource(), position);
  };
  rewriter.replaceOp(
      op, createGeneric(rewriter, loc, indices, indexInOrder(empty),
                        [&](OpBuilder &b, Location loc, ValueRange elements) {
                          return accessIfPresent(
                              b, loc, op.getCoordinates(),
                              createPoint(b, loc, type.getRank()),
                              elements.drop_back(), zero, read);
                        }));
}

/// Adds the slice of `op`'s values that starts at `point` to the slice of
/// `dest` that starts at `position`, and returns the new `dest`. The slices
/// span the `window` dimensions of the values, and one element of the others.
static Value addWindow(OpBuilder &builder, ScatterAddOp op, Value dest,
                       ArrayRef<int64_t> window, ValueRange point,
                       ValueRange position) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes = getSizes(builder, loc, op.getValues());
  OpFoldResult one = builder.getIndexAttr(1);
  auto slice = [&](Value tensor, ArrayRef<int64_t> dims, ValueRange corner) {
    SmallVector<OpFoldResult> extents, kept;
    SmallVector<int64_t> loops;
    for (int64_t dim : dims) {
      const int64_t *found = llvm::find(window, dim);
      extents.push_back(found == window.end() ? one : sizes[dim]);
      if (found == window.end())
        continue;
      kept.push_back(sizes[dim]);
      loops.push_back(found - window.begin());
    }
    auto type = RankedTensorType::get(decomposeMixedValues(kept).first,
                                      getElementTypeOrSelf(tensor));
    return indexBy(tensor::ExtractSliceOp::create(
                       builder, loc, type, tensor, getAsOpFoldResult(corner),
                       extents, SmallVector(dims.size(), one)),
                   window.size(), loops);
  };
  Indexed values = slice(
      op.getValues(), llvm::to_vector(llvm::seq<int64_t>(sizes.size())), point);
  Indexed old = slice(dest, op.getCoordinates(), position);
  Value sum = createGeneric(builder, loc, values, old,
                            [](OpBuilder &b, Location loc, ValueRange terms) {
                              return createSum(b, loc, terms[1], terms[0]);
                            });
  auto place = old.value.getDefiningOp<tensor::ExtractSliceOp>();
  return tensor::InsertSliceOp::create(
      builder, loc, sum, dest, place.getMixedOffsets(), place.getMixedSizes(),
      place.getMixedStrides());
}

void tad::lowerByWindows(RewriterBase &rewriter, ScatterAddOp op,
                         ArrayRef<int64_t> window) {
  if (hasNoElements(op.getValues()) || hasNoElements(op.getDest()))
    return rewriter.replaceOp(op, op.getDest());
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> trips = getSizes(rewriter, loc, op.getValues());
  for (int64_t dim : llvm::reverse(window))
    trips.erase(trips.begin() + dim);
  Value zero = arith::ConstantIndexOp::create(rewriter, loc, 0);
  auto addSlice = [&](OpBuilder &b, Location loc, ValueRange counters,
                      ValueRange dest) -> SmallVector<Value> {
    SmallVector<Value> point = counters;
    for (int64_t dim : window)
      point.insert(point.begin() + dim, zero);
    SmallVector<Value> where = llvm::map_to_vector(
        op.getIndexDims(), [&](int64_t dim) { return point[dim]; });
    SmallVector<Value> indices =
        llvm::map_to_vector(op.getIndices(), [&](Value tensor) -> Value {
          return tensor::ExtractOp::create(b, loc, tensor, where);
        });
    auto add = [&](OpBuilder &b, Location, ValueRange position) {
      return addWindow(b, op, dest[0], window, point, position);
    };
    return {accessIfPresent(b, loc, op.getCoordinates(), point, indices,
                            dest[0], add)};
  };
  rewriter.replaceOp(
      op, createLoopNest(rewriter, loc, trips, op.getDest(), addSlice));
}

/// Adds a whole slice for each index. In a loop over single elements, IREE
/// would make a transfer for each, and it miscompiles their `tensor.insert`.
void tad::lower(RewriterBase &rewriter, ScatterAddOp op) {
  auto isCopied = [&](int64_t dim) {
    return llvm::count(op.getCoordinates(), dim) == 1 &&
           !llvm::is_contained(op.getIndexDims(), dim);
  };
  lowerByWindows(rewriter, op,
                 llvm::filter_to_vector(
                     llvm::seq(op.getValues().getType().getRank()), isCopied));
}
