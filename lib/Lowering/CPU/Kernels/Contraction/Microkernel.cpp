#include "Microkernel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad::cpu {
namespace {

class MicrokernelEmitter {
public:
  MicrokernelEmitter(Emitter &b, const Target &target, const Tile &tile,
                     const Panel &panel)
      : b(b), target(target), tile(tile), panel(panel), type(panel.out.type),
        lanes(tile.vectors, {tile.lanes}) {
    if (tile.isMasked)
      lanes.back() = b.firstLanes(
          panel.columns - ((tile.vectors - 1) * tile.lanes), tile.lanes);
  }

  void emit() {
    std::optional<int64_t> rows = panel.rows.getConstant();
    int64_t rest = rows.value_or(0) % tile.rows;
    b.loop(0, panel.rows - rest, tile.rows,
           [&](const Index &row) { emitTile(row, tile.rows); });
    if (rest != 0)
      emitTile(panel.rows - rest, rest);
  }

private:
  void emitTile(const Index &firstRow, int64_t height) {
    // Rows past a dynamic end take the place of the last one, which is stored
    // after them.
    SmallVector<Address> outRows;
    lhsRows.clear();
    for (int64_t line = 0; line < height; ++line) {
      Index row = firstRow + line;
      if (line > 0 && !panel.rows.isConstant())
        row = b.min(row, panel.rows - 1);
      lhsRows.push_back(
          advance(panel.lhs.pointer, tile.isPacked
                                         ? (firstRow * panel.lhs.stride) + line
                                         : getLhsOffset(row)));
      outRows.push_back(advance(panel.out.pointer, row * panel.outRowStride));
    }
    auto locate = [&](int64_t number) {
      const Address &row = outRows[number / tile.vectors];
      int64_t column = (number % tile.vectors) * tile.lanes;
      return Address{type, row.pointer,
                     row.offset + (panel.out.stride * column),
                     panel.out.stride};
    };
    auto numbers = llvm::seq(height * tile.vectors);
    Values sums = b.branch(
        panel.accumulates,
        [&] {
          return llvm::map_to_vector(numbers, [&](int64_t number) {
            return b.load(locate(number), lanes[number % tile.vectors]);
          });
        },
        [&] {
          return Values(numbers.size(), b.broadcast(panel.initial, tile.lanes));
        });
    sums = emitSums(panel.sums, 0, 0, sums);
    for (int64_t number : llvm::reverse(numbers))
      b.store(sums[number], locate(number), lanes[number % tile.vectors]);
  }

  Index getLhsOffset(Index row) {
    row += panel.firstRow;
    Index offset;
    for (const Digit &digit : panel.digits) {
      Index rest = b.divide(row, digit.size);
      offset += (row - (rest * digit.size)) * digit.lhsStride;
      row = rest;
    }
    return offset + (row * panel.lhs.stride);
  }

  /// The constant goes last, where it costs no register.
  Address advance(Value pointer, const Index &offset) {
    int64_t constant = offset.getConstantTerm();
    return {type, b.advance({type, pointer, offset - constant}), constant};
  }

  Values emitSums(ArrayRef<Sum> loops, const Index &lhsOffset,
                  const Index &rhsOffset, ValueRange sums) {
    if (loops.empty())
      return emitOuterProduct(lhsOffset, rhsOffset, sums);
    const Sum &sum = loops.front();
    return b.loop(0, sum.size, 1, sums, [&](const Index &k, ValueRange sums) {
      return emitSums(loops.drop_front(), lhsOffset + (k * sum.lhsStride),
                      rhsOffset + (k * sum.rhsStride), sums);
    });
  }

  Values emitOuterProduct(const Index &lhsOffset, const Index &rhsOffset,
                          ValueRange sums) {
    Value rhsRow = b.advance({type, panel.rhs.pointer, rhsOffset});
    Values columns;
    for (int64_t vector = 0; vector < tile.vectors; ++vector)
      columns.push_back(
          b.load({type, rhsRow, vector * tile.lanes}, lanes[vector]));
    Index offset = Index::symbol(b.materialize(lhsOffset));
    Values results;
    for (const Address &row : lhsRows) {
      Value start = b.advance({type, row.pointer, offset});
      Value factor = b.broadcast(b.load({type, start, row.offset}), tile.lanes);
      if (tile.isNegated)
        factor = arith::NegFOp::create(b, factor);
      for (Value column : columns)
        results.push_back(multiplyAdd(factor, column, sums[results.size()]));
    }
    return results;
  }

  Value multiplyAdd(Value lhs, Value rhs, Value sum) {
    if (target.hasFma())
      return math::FmaOp::create(b, lhs, rhs, sum);
    return arith::AddFOp::create(b, sum, arith::MulFOp::create(b, lhs, rhs));
  }

  Emitter &b;
  const Target &target;
  const Tile &tile;
  const Panel &panel;
  Type type;
  SmallVector<Lanes> lanes;
  SmallVector<Address> lhsRows;
};

} // namespace

Panel Panel::sliceRows(const Index &first, const Index &count) const {
  Panel part = *this;
  part.rows = count;
  part.out.offset += first * outRowStride;
  if (digits.empty())
    part.lhs.offset += first * lhs.stride;
  else
    part.firstRow += first;
  return part;
}

void multiply(Emitter &b, KernelGenerator &kernels, const Tile &tile,
              Panel panel) {
  KernelKey key;
  key.AddString("microkernel");
  key.AddPointer(panel.out.type.getAsOpaquePointer());
  for (int64_t number : {tile.rows, tile.vectors, tile.lanes})
    key.AddInteger(number);
  for (bool flag : {tile.isMasked, tile.isNegated, tile.isPacked})
    key.AddBoolean(flag);
  key.AddInteger(panel.sums.size());
  key.AddInteger(panel.digits.size());

  SmallVector<Value *> values;
  SmallVector<Value *> constants;
  for (Value *value : {&panel.accumulates, &panel.initial}) {
    Attribute known;
    bool isBuiltIn =
        tile.isSpecialized && matchPattern(*value, m_Constant(&known));
    (isBuiltIn ? constants : values).push_back(value);
    key.AddPointer(known.getAsOpaquePointer());
  }
  for (Address *address : {&panel.lhs, &panel.rhs, &panel.out}) {
    address->pointer = b.advance(*address);
    values.push_back(&address->pointer);
  }
  SmallVector<Index *> indices{&panel.rows, &panel.columns, &panel.lhs.stride,
                               &panel.outRowStride, &panel.out.stride};
  for (Sum &sum : panel.sums)
    indices.append({&sum.size, &sum.lhsStride, &sum.rhsStride});
  if (!panel.digits.empty())
    indices.push_back(&panel.firstRow);
  for (Digit &digit : panel.digits) {
    key.AddInteger(digit.size);
    indices.push_back(&digit.lhsStride);
  }
  llvm::erase_if(indices, [&](Index *index) {
    bool isBuiltIn = tile.isSpecialized
                         ? index->isConstant()
                         : index == &panel.out.stride && *index == 1;
    key.AddBoolean(isBuiltIn);
    key.AddInteger(isBuiltIn ? index->getConstantTerm() : 0);
    return isBuiltIn;
  });

  Values arguments;
  for (Value *value : values)
    arguments.push_back(*value);
  for (Index *index : indices)
    arguments.push_back(b.materialize(*index));
  auto emit = [&](Emitter &b, ValueRange parameters) {
    auto next = parameters.begin();
    for (Value *value : values)
      *value = *next++;
    for (Value *value : constants)
      *value = b.clone(*value->getDefiningOp())->getResult(0);
    for (Index *index : indices)
      *index = Index::symbol(*next++);
    MicrokernelEmitter(b, kernels.getTarget(), tile, panel).emit();
  };
  kernels.call(
      b,
      llvm::formatv("tile{0}x{1}", tile.rows, tile.vectors * tile.lanes).str(),
      key, arguments, emit);
}

} // namespace mlir::tad::cpu
