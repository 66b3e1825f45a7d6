#include "tensorad/Dialect/SparseRows.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

bool RowUpdate::hasWholeRowsOf(Value table) const {
  return llvm::all_of(llvm::enumerate(coordinates), [&](auto entry) {
    auto [dim, coordinate] = entry;
    return coordinate == kIndexed ||
           (llvm::count(coordinates, coordinate) == 1 &&
            haveSameSize(values, coordinate, table, dim));
  });
}

/// The addressing of a lookup along `axis`, with ids of rank `idRank`.
static RowUpdate getLookupLayout(int64_t axis, int64_t idRank, int64_t rank) {
  RowUpdate layout;
  layout.indexDims = llvm::to_vector(llvm::seq(idRank));
  layout.coordinates = llvm::to_vector(llvm::seq(axis));
  layout.coordinates.push_back(kIndexed);
  llvm::append_range(layout.coordinates, llvm::seq(idRank, rank));
  return layout;
}

static RowUpdate getUpdate(SparseRowsOp op) {
  RowUpdate update = getLookupLayout(0, op.getIds().getType().getRank(),
                                     op.getValues().getType().getRank());
  update.values = op.getValues();
  update.ids = op.getIds();
  return update;
}

/// Whether `value` is zeros, or a broadcast of them.
static bool isAllZeros(Value value) {
  while (!isZero(value)) {
    auto op = value.getDefiningOp<linalg::LinalgOp>();
    if (!op || op->getNumResults() != 1 ||
        !op.getIndexingMapsArray().back().isPermutation())
      return false;
    value = op.getBlock()->back().getOperand(0);
    if (auto copied = dyn_cast<BlockArgument>(value);
        copied && copied.getOwner() == op.getBlock())
      value = op->getOperand(copied.getArgNumber());
  }
  return true;
}

RowSum tad::matchRowSum(Value value, function_ref<bool(Operation *)> accepts) {
  RowSum sum{value, {}};
  while (Operation *op = sum.base ? sum.base.getDefiningOp() : nullptr) {
    if (accepts && !accepts(op))
      break;
    auto scatter = dyn_cast<ScatterAddOp>(op);
    auto cast = dyn_cast<tensor::CastOp>(op);
    if (scatter && scatter.getIndices().size() == 1) {
      sum.updates.push_back({scatter.getValues(), scatter.getIndices().front(),
                             llvm::to_vector(scatter.getCoordinates()),
                             llvm::to_vector(scatter.getIndexDims())});
      sum.base = scatter.getDest();
    } else if (auto rows = dyn_cast<SparseRowsOp>(op)) {
      sum.updates.push_back(getUpdate(rows));
      sum.base = nullptr;
    } else if (cast && cast.getSource().getType().hasRank()) {
      sum.base = cast.getSource();
    } else {
      break;
    }
  }
  if (sum.base && isAllZeros(sum.base))
    sum.base = nullptr;
  std::reverse(sum.updates.begin(), sum.updates.end());
  return sum;
}

std::optional<SmallVector<RowUpdate, 1>> tad::matchSparse(Value value) {
  RowSum sum = matchRowSum(value);
  if (sum.base || llvm::any_of(sum.updates, [&](const RowUpdate &update) {
        return update.getAxis() != sum.updates.front().getAxis();
      }))
    return std::nullopt;
  return std::move(sum.updates);
}

std::optional<SmallVector<RowUpdate, 1>> tad::matchSparse(UnpackRowsOp op) {
  auto updates = matchSparse(op.getSource());
  if (updates && !updates->empty() &&
      updates->front().getAxis() != op.getAxis())
    return std::nullopt;
  return updates;
}

Value tad::createRowSum(OpBuilder &builder, Location loc, Value base,
                        ArrayRef<RowUpdate> updates) {
  for (const RowUpdate &update : updates)
    base =
        ScatterAddOp::create(builder, loc, base.getType(), update.values, base,
                             update.ids, update.coordinates, update.indexDims);
  return base;
}

/// Where `id` is among the `count` of `rows`, or -1. There must be some rows.
static Value createBisection(OpBuilder &builder, Location loc, Value rows,
                             Value count, Value id) {
  Type index = builder.getIndexType(), wide = builder.getI64Type();
  Value zero = createScalar(builder, loc, index, 0);
  Value one = createScalar(builder, loc, index, 1);
  ArithBuilder arith(builder, loc);
  Value unusedBits = math::CountLeadingZerosOp::create(
      builder, loc, arith::IndexCastOp::create(builder, loc, wide, count));
  Value steps =
      arith.sub(createScalar(builder, loc, index, 64),
                arith::IndexCastOp::create(builder, loc, index, unusedBits));
  auto halve = [&](OpBuilder &b, Location loc, Value, ValueRange range) {
    ArithBuilder arith(b, loc);
    Value half = arith::ShRUIOp::create(b, loc, range[1], one);
    Value middle = arith.add(range[0], half);
    Value isBefore =
        arith.slt(id, tensor::ExtractOp::create(b, loc, rows, middle));
    Value first = arith.select(isBefore, range[0], middle);
    scf::YieldOp::create(b, loc, {first, arith.sub(range[1], half)});
  };
  Value position =
      scf::ForOp::create(builder, loc, zero, steps, one, {zero, count}, halve)
          .getResult(0);
  Value isFound = arith::CmpIOp::create(
      builder, loc, arith::CmpIPredicate::eq, id,
      tensor::ExtractOp::create(builder, loc, rows, position));
  return arith.select(isFound, position, createScalar(builder, loc, index, -1));
}

Value tad::createRowSearch(OpBuilder &builder, Location loc, Value rows,
                           Value ids) {
  Type index = builder.getIndexType();
  Value count = getValueOrCreateConstantIndexOp(builder, loc,
                                                getSize(builder, loc, rows, 0));
  Value hasRows = ArithBuilder(builder, loc)
                      .sgt(count, createScalar(builder, loc, index, 0));
  auto search = [&](OpBuilder &b, Location loc, ValueRange id) {
    auto bisect = [&](OpBuilder &b, Location loc) {
      scf::YieldOp::create(b, loc, createBisection(b, loc, rows, count, id[0]));
    };
    auto giveUp = [&](OpBuilder &b, Location loc) {
      scf::YieldOp::create(b, loc, createScalar(b, loc, index, -1));
    };
    return scf::IfOp::create(b, loc, hasRows, bisect, giveUp).getResult(0);
  };
  return createMap(builder, loc, ids, index, search);
}

Value tad::createIndexCast(OpBuilder &builder, Location loc, Value tensor,
                           Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  return createMap(builder, loc, tensor, element,
                   [&](OpBuilder &b, Location loc, ValueRange id) {
                     return arith::IndexCastOp::create(b, loc, element, id[0]);
                   });
}

Value tad::createCheckedIds(OpBuilder &builder, EmbeddingOp op) {
  Location loc = op.getLoc();
  Type index = builder.getIndexType();
  Value ids = createIndexCast(builder, loc, op.getIds(), index);
  Value rows = getValueOrCreateConstantIndexOp(
      builder, loc, getSize(builder, loc, op.getTable(), op.getAxis()));
  auto require = [&](Value condition, StringRef message) {
    cf::AssertOp::create(builder, loc, condition, message);
  };
  auto isRow = [&](OpBuilder &b, Value id) {
    // As unsigned numbers, negative ids are too large.
    return arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ult, id, rows);
  };

  Value yes = createScalar(builder, loc, builder.getI1Type(), -1);
  Value allAreRows =
      createGeneric(builder, loc, indexInOrder(ids),
                    indexBy(createFilled(builder, loc, {}, yes),
                            op.getIds().getType().getRank(), {}),
                    [&](OpBuilder &b, Location loc, ValueRange elements) {
                      return arith::AndIOp::create(b, loc, elements[1],
                                                   isRow(b, elements[0]));
                    });
  require(tensor::ExtractOp::create(builder, loc, allAreRows, ValueRange()),
          "an id of tad.embedding is out of range");

  IntegerAttr padding = op.getPaddingIdxAttr();
  if (padding && op.getTable().getType().isDynamicDim(op.getAxis())) {
    int64_t row = padding.getInt();
    require(isRow(builder, arith::ConstantIndexOp::create(
                               builder, loc, row < 0 ? ~row : row)),
            "the padding_idx of tad.embedding is out of range");
  }
  return ids;
}

Value tad::createLookup(OpBuilder &builder, EmbeddingOp op, Value table,
                        Value ids) {
  Location loc = op.getLoc();
  RowUpdate layout = getLookupLayout(
      op.getAxis(), op.getIds().getType().getRank(), op.getType().getRank());
  return GatherOp::create(builder, loc, op.getType(), table, ids,
                          getDynamicSizes(builder, loc, op), layout.coordinates,
                          layout.indexDims);
}

LogicalResult tad::decompose(RewriterBase &rewriter, SparseRowsOp op) {
  Value zeros = createZerosLike(rewriter, op.getLoc(), op);
  rewriter.replaceOp(op,
                     createRowSum(rewriter, op.getLoc(), zeros, getUpdate(op)));
  return success();
}

void tad::unpackEveryRow(RewriterBase &rewriter, UnpackRowsOp op) {
  Location loc = op.getLoc();
  Type wide = rewriter.getI64Type();
  Value empty =
      createEmpty(rewriter, loc,
                  getSize(rewriter, loc, op.getSource(), op.getAxis()), wide);
  Value rows = createGeneric(rewriter, loc, {}, indexInOrder(empty),
                             [&](OpBuilder &b, Location loc, ValueRange) {
                               return arith::IndexCastOp::create(
                                   b, loc, wide, createPoint(b, loc, 1)[0]);
                             });
  rewriter.replaceOp(
      op, {castTo(rewriter, loc, rows, op.getRows().getType()),
           castTo(rewriter, loc, op.getSource(), op.getValues().getType())});
}
