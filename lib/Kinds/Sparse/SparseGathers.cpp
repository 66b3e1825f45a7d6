// Reading rows of a sparse value, as a second derivative does.

#include "RowSpace.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

RowUpdate tad::getMergedUpdate(Value ids, Value values, int64_t axis) {
  int64_t rank = cast<RankedTensorType>(values.getType()).getRank();
  RowUpdate update{values, ids, llvm::to_vector(llvm::seq(rank)), {axis}};
  update.coordinates[axis] = kIndexed;
  return update;
}

static bool hasMergedLayout(const RowUpdate &update) {
  if (cast<ShapedType>(update.values.getType()).getRank() <= update.getAxis())
    return false;
  RowUpdate ideal =
      getMergedUpdate(update.ids, update.values, update.getAxis());
  return update.coordinates == ideal.coordinates &&
         update.indexDims == ideal.indexDims;
}

void Sparsifier::forgetValue(Value value) {
  merged.erase(value);
  // The ids use the op that gives the values, so they are erased first.
  if (!distinctIds.erase(value))
    return;
  for (auto &[sparse, rows] : merged)
    if (rows.ids == value)
      rows = {};
}

MergedRows Sparsifier::merge(Value sparse) {
  SmallVector<RowUpdate, 1> updates = matchRowSum(sparse).updates;
  const RowUpdate &first = updates.front();
  if (updates.size() == 1 && distinctIds.contains(first.ids) &&
      hasMergedLayout(first) && first.hasWholeRowsOf(sparse))
    return {first.ids, first.values};

  MergedRows &rows = merged[sparse];
  if (!rows.ids) {
    // At the definition, it serves every user and stays out of their loops.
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

bool Sparsifier::gatherFromMergedRows(GatherOp op, bool isRequired) {
  auto updates = matchSparse(op.getSource());
  if (!updates || updates->empty() || !isFloatOrTensor(op.getType()))
    return false;
  int64_t axis = updates->front().getAxis();
  ArrayRef<int64_t> coordinates = op.getCoordinates();
  if (coordinates[axis] != kIndexed ||
      !(isRequired || pays(Work::Collect, *updates, op.getSource())))
    return false;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  MergedRows rows = merge(op.getSource());
  OpOperand &ids = op.getIndicesMutable()[llvm::count(
      coordinates.take_front(axis), kIndexed)];
  ids.set(createRowSearch(rewriter, op.getLoc(), rows.ids, ids.get()));
  op.getSourceMutable().set(rows.values);
  return true;
}

/// Whether a few elementwise steps lead from a sparse value to `tensor`.
static bool isComputedFromSparse(Value tensor) {
  constexpr size_t kMostSteps = 32;
  llvm::SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < std::min(sources.size(), kMostSteps); ++i) {
    std::optional<Kernel> kernel = Kernel::match(sources[i]);
    if (!kernel || kernel->running)
      continue;
    for (const Indexed &input : kernel->inputs) {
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
  if (!isOfRows(rows) || !rows.hasWholeRowsOf(op.getSource()) ||
      !pays(Work::Collect, rows, op.getSource()))
    return false;

  Location loc = op.getLoc();
  rewriter.setInsertionPoint(op);
  RowSpace space{getSizes(rewriter, loc, op), rows.ids, rows.indexDims, *this};
  Indexed elements = space.read(rewriter, loc, op.getSource(),
                                space.getAddress(rows.coordinates));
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
