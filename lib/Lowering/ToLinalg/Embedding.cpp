#include "Embedding.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/SparseRows.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// Builds the loops that find the distinct ids of some updates: a radix sort of
/// 1-D tensors of indices, and then a pass that drops repeats.
class IdSorter {
public:
  IdSorter(OpBuilder &builder, Location loc)
      : builder(builder), loc(loc), arith(builder, loc) {}

  /// The ids of `updates` that are not negative, ascending and each once.
  Value createDistinctIds(ArrayRef<RowUpdate> updates, OpFoldResult rows) {
    Value keys = collect(updates);
    // Upstream's verifier allows no slice of a tensor of size 0.
    // Reproducer: Canonicalization/zero-size-slice.mlir
    if (isZeroInteger(length))
      return keys;
    // A table of a known size needs a known number of digits.
    if (std::optional<int64_t> limit = getConstantIntValue(rows)) {
      for (int shift = 0; shift < 63 && *limit >> shift; shift += kDigitBits)
        keys = sortByDigit(keys, constant(shift));
    } else {
      keys = sortBelow(keys, cast<Value>(rows));
    }
    return dropRepeats(keys);
  }

private:
  static constexpr int kDigitBits = 8;
  using Values = SmallVector<Value>;

  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(builder, loc, value);
  }
  Value read(Value tensor, ValueRange position) {
    return tensor::ExtractOp::create(builder, loc, tensor, position);
  }
  Value write(Value tensor, Value position, Value element) {
    return tensor::InsertOp::create(builder, loc, element, tensor, position);
  }
  Value createVector() {
    return createEmpty(builder, loc, length, builder.getIndexType());
  }
  Values loop(ArrayRef<OpFoldResult> sizes, ValueRange state,
              function_ref<Values(ValueRange point, ValueRange state)> body) {
    return createLoopNest(
        builder, loc, sizes, state,
        [&](OpBuilder &inner, Location, ValueRange point, ValueRange state) {
          OpBuilder::InsertionGuard guard(builder);
          builder.restoreInsertionPoint(inner.saveInsertionPoint());
          return body(point, state);
        });
  }

  /// Concatenates the ids as unsigned sort keys: `id + 1`, or 0 for a negative
  /// id.
  Value collect(ArrayRef<RowUpdate> updates) {
    Value total = constant(0);
    for (const RowUpdate &update : updates) {
      Value count = constant(1);
      for (OpFoldResult size : getSizes(builder, loc, update.ids))
        count = builder.createOrFold<arith::MulIOp>(
            loc, count, getValueOrCreateConstantIndexOp(builder, loc, size));
      total = builder.createOrFold<arith::AddIOp>(loc, total, count);
    }
    length = getAsOpFoldResult(total);
    Values state = {createVector(), constant(0)};
    for (const RowUpdate &update : updates)
      state = loop(getSizes(builder, loc, update.ids), state,
                   [&](ValueRange point, ValueRange state) -> Values {
                     Value id = arith::MaxSIOp::create(
                         builder, loc, read(update.ids, point), constant(-1));
                     Value key = arith.add(id, constant(1));
                     return {write(state[0], state[1], key),
                             arith.add(state[1], constant(1))};
                   });
    return state[0];
  }

  /// One stable pass of a radix sort.
  Value sortByDigit(Value keys, Value shift) {
    OpFoldResult radix = builder.getIndexAttr(1 << kDigitBits);
    auto digitOf = [&](Value key) {
      return arith._and(arith::ShRUIOp::create(builder, loc, key, shift),
                        constant((1 << kDigitBits) - 1));
    };
    Value counts =
        loop(length, createFilled(builder, loc, radix, constant(0)),
             [&](ValueRange i, ValueRange state) -> Values {
               Value digit = digitOf(read(keys, i));
               return {write(state[0], digit,
                             arith.add(read(state[0], digit), constant(1)))};
             })[0];
    Value starts = loop(radix, {counts, constant(0)},
                        [&](ValueRange digit, ValueRange state) -> Values {
                          Value next =
                              arith.add(state[1], read(state[0], digit));
                          return {write(state[0], digit[0], state[1]), next};
                        })[0];
    return loop(length, {createVector(), starts},
                [&](ValueRange i, ValueRange state) -> Values {
                  Value key = read(keys, i), digit = digitOf(key);
                  Value place = read(state[1], digit);
                  return {
                      write(state[0], place, key),
                      write(state[1], digit, arith.add(place, constant(1)))};
                })[0];
  }

  /// Sorts keys that are at most `limit`.
  Value sortBelow(Value keys, Value limit) {
    Value digits = constant(0);
    for (int shift = 0; shift < 63; shift += kDigitBits)
      digits = arith.select(arith.slt(limit, constant(int64_t(1) << shift)),
                            digits, constant(shift / kDigitBits + 1));
    return loop(OpFoldResult(digits), keys,
                [&](ValueRange digit, ValueRange state) -> Values {
                  return {sortByDigit(
                      state[0], arith.mul(digit[0], constant(kDigitBits)))};
                })[0];
  }

  /// Turns sorted keys back into ids, without the repeats and the negative ids.
  /// To need no branch, each is written, but the count advances only for a new
  /// one.
  Value dropRepeats(Value keys) {
    Values state = loop(
        length, {createVector(), constant(0), constant(0)},
        [&](ValueRange i, ValueRange state) -> Values {
          Value key = read(keys, i), count = state[1];
          Value isNew = arith.sgt(key, state[2]);
          return {write(state[0], count, arith.sub(key, constant(1))),
                  arith.select(isNew, arith.add(count, constant(1)), count),
                  key};
        });
    return tensor::ExtractSliceOp::create(
        builder, loc, state[0], {OpFoldResult(builder.getIndexAttr(0))},
        {OpFoldResult(state[1])}, {OpFoldResult(builder.getIndexAttr(1))});
  }

  OpBuilder &builder;
  Location loc;
  ArithBuilder arith;
  /// The number of ids, which is the size of each tensor of keys.
  OpFoldResult length;
};
} // namespace

/// Erases the op that gives `value` if it is dead, then the one that gives its
/// destination, and so on.
static void eraseUnusedChain(RewriterBase &rewriter, Value value) {
  while (value && value.use_empty() && value.getDefiningOp() &&
         isOpTriviallyDead(value.getDefiningOp())) {
    Operation *op = value.getDefiningOp();
    value = nullptr;
    if (auto link = dyn_cast<DestinationStyleOpInterface>(op))
      value = link.getDpsInits().front();
    else if (auto cast = dyn_cast<tensor::CastOp>(op))
      value = cast.getSource();
    rewriter.eraseOp(op);
  }
}

/// Adds the updates into a table that has only the rows that they name.
static void unpackStoredRows(RewriterBase &rewriter, UnpackRowsOp op,
                             MutableArrayRef<RowUpdate> updates) {
  Location loc = op.getLoc();
  Value source = op.getSource();
  SmallVector<OpFoldResult> sizes = getSizes(rewriter, loc, source);
  Value rows =
      IdSorter(rewriter, loc).createDistinctIds(updates, sizes[op.getAxis()]);
  for (RowUpdate &update : updates)
    update.ids = createRowSearch(rewriter, loc, rows, update.ids);
  sizes[op.getAxis()] = getSizes(rewriter, loc, rows).front();
  Value zeros = createZeros(rewriter, loc, op.getValues().getType(), sizes);
  Value ids = createIndexCast(rewriter, loc, rows, rewriter.getI64Type());
  rewriter.replaceOp(op, {castTo(rewriter, loc, ids, op.getRows().getType()),
                          createRowSum(rewriter, loc, zeros, updates)});
  eraseUnusedChain(rewriter, source);
}

LogicalResult tad::decomposeRowOp(RewriterBase &rewriter, Operation *op) {
  if (auto rows = dyn_cast<SparseRowsOp>(op))
    return decompose(rewriter, rows);
  if (auto lookup = dyn_cast<EmbeddingOp>(op)) {
    rewriter.replaceOp(op, createLookup(rewriter, lookup, lookup.getTable(),
                                        createCheckedIds(rewriter, lookup)));
  } else if (auto unpack = dyn_cast<UnpackRowsOp>(op)) {
    if (auto updates = matchSparse(unpack))
      unpackStoredRows(rewriter, unpack, *updates);
    else
      unpackEveryRow(rewriter, unpack);
  }
  return success();
}
