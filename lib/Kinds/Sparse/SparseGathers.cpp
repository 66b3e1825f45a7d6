// Gathers from a sparse value, as a second derivative has them:
//
//   %x = tad.gather %g[%ids]
//
// becomes a binary search among the coalesced rows:
//
//   %rows, %sums = tad.unpack_rows %g
//   %x = tad.gather %sums[position of each of %ids in %rows, or -1]

#include "RowSpace.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

RowUpdate tad::getCoalescedUpdate(Value ids, Value values, int64_t axis) {
  int64_t rank = cast<RankedTensorType>(values.getType()).getRank();
  RowUpdate update{values, ids, llvm::to_vector(llvm::seq(rank)), {axis}};
  update.coordinates[axis] = kIndexed;
  return update;
}

static bool hasCoalescedLayout(const RowUpdate &update) {
  if (cast<ShapedType>(update.values.getType()).getRank() <= update.getAxis())
    return false;
  RowUpdate ideal =
      getCoalescedUpdate(update.ids, update.values, update.getAxis());
  return update.coordinates == ideal.coordinates &&
         update.indexDims == ideal.indexDims;
}

void Sparsifier::forgetValue(Value value) {
  coalesced.erase(value);
  // The ids use the op that gives the values, so they are erased first.
  if (!distinctIds.erase(value))
    return;
  for (auto &[sparse, rows] : coalesced)
    if (rows.ids == value)
      rows = {};
}

CoalescedRows Sparsifier::coalesce(Value sparse) {
  SmallVector<RowUpdate, 1> updates = matchRowSum(sparse).updates;
  assert(!updates.empty() && "expected a value that has updates");
  const RowUpdate &first = updates.front();
  if (updates.size() == 1 && distinctIds.contains(first.ids) &&
      hasCoalescedLayout(first) && first.hasWholeRowsOf(sparse))
    return {first.ids, first.values};

  CoalescedRows &rows = coalesced[sparse];
  if (!rows.ids) {
    // Right after the definition, this dominates every user and is outside
    // their loops.
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPointAfterValue(sparse);
    auto unpack = UnpackRowsOp::create(rewriter, sparse.getLoc(), sparse,
                                       first.getAxis());
    rows = {createIndexCast(rewriter, sparse.getLoc(), unpack.getRows(),
                            rewriter.getIndexType()),
            unpack.getValues()};
    distinctIds.insert(rows.ids);
  }
  return rows;
}

bool Sparsifier::gatherFromCoalescedRows(GatherOp op, bool isRequired) {
  auto updates = matchSparse(op.getSource());
  if (!updates || updates->empty() || !isFloatOrTensor(op.getType()))
    return false;
  int64_t axis = updates->front().getAxis();
  ArrayRef<int64_t> coordinates = op.getCoordinates();
  if (coordinates[axis] != kIndexed ||
      !(isRequired ||
        isSparseProfitable(SparseWork::SortOrTape, *updates, op.getSource())))
    return false;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  CoalescedRows rows = coalesce(op.getSource());
  OpOperand &ids = op.getIndicesMutable()[llvm::count(
      coordinates.take_front(axis), kIndexed)];
  ids.set(createRowSearch(rewriter, op.getLoc(), rows.ids, ids.get()));
  op.getSourceMutable().set(rows.values);
  return true;
}

/// Whether a few elementwise steps lead from a sparse value to `tensor`.
static bool isComputedFromSparse(Value tensor) {
  constexpr size_t kMaxSteps = 32;
  llvm::SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < std::min(sources.size(), kMaxSteps); ++i) {
    std::optional<Payload> payload = Payload::match(sources[i]);
    if (!payload || payload->running)
      continue;
    for (const Indexed &input : payload->inputs) {
      if (auto updates = matchSparse(input.value); updates && !updates->empty())
        return true;
      sources.insert(input.value);
    }
  }
  return false;
}

bool Sparsifier::gatherBeforeComputing(GatherOp op) {
  if (op.getIndices().size() != 1 || !isComputedFromSparse(op.getSource()))
    return false;
  RowUpdate rows{op, op.getIndices().front(),
                 llvm::to_vector(op.getCoordinates()),
                 llvm::to_vector(op.getIndexDims())};
  if (!isRowwise(rows) || !rows.hasWholeRowsOf(op.getSource()) ||
      !isSparseProfitable(SparseWork::SortOrTape, rows, op.getSource()))
    return false;

  Location loc = op.getLoc();
  rewriter.setInsertionPoint(op);
  RowSpace space{getSizes(rewriter, loc, op), rows.ids, rows.indexDims, *this};
  Indexed elements = space.read(rewriter, loc, op.getSource(),
                                space.getAccessMap(rows.coordinates));
  Type element = op.getType().getElementType();
  Value gathered = createGeneric(
      rewriter, loc,
      {elements, indexBy(rows.ids, space.sizes.size(), rows.indexDims)},
      indexInOrder(createEmpty(rewriter, loc, space.sizes, element)),
      [&](OpBuilder &b, Location loc, ValueRange point) {
        ArithBuilder arith(b, loc);
        Value isAbsent =
            arith.slt(point[1], arith::ConstantIndexOp::create(b, loc, 0));
        return arith.select(isAbsent, createScalar(b, loc, element, 0),
                            point[0]);
      });
  rewriter.replaceAllUsesWith(op, gathered);
  return true;
}
