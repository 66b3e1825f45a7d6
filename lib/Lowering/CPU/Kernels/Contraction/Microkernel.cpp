// For a tile of 2 rows and 1 vector, a microkernel is:
//
//   scf.for %row = 0 to %rows step 2 {
//     %c0, %c1 = load out[%row, :], out[%row + 1, :]
//     %d0, %d1 = scf.for %k = 0 to %depth iter_args(%c0, %c1) {
//       %b = load rhs[%k, :]
//       %a0, %a1 = broadcast lhs[%row, %k], lhs[%row + 1, %k]
//       scf.yield fma(%a0, %b, %c0), fma(%a1, %b, %c1)
//     }
//     store %d1, %d0
//   }

#include "Microkernel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

#include <cassert>

namespace mlir::tad::cpu {
namespace {

class MicrokernelEmitter {
public:
  MicrokernelEmitter(Emitter &b, const Target &target, const RegisterTile &tile,
                     const Matmul &panel)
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
  void emitTile(const Index &firstRow, int64_t rows) {
    // If the number of rows is dynamic, those past the end are clamped to the
    // last row. Stores run backwards, so the true last row is written last.
    SmallVector<Address> outRows;
    lhsRows.clear();
    for (int64_t rowInTile = 0; rowInTile < rows; ++rowInTile) {
      Index row = firstRow + rowInTile;
      if (rowInTile > 0 && !panel.rows.isConstant())
        row = b.min(row, panel.rows - 1);
      lhsRows.push_back(advance(panel.lhs.pointer,
                                tile.isLhsPacked
                                    ? (firstRow * panel.lhs.stride) + rowInTile
                                    : getLhsOffset(row)));
      outRows.push_back(advance(panel.out.pointer, row * panel.outRowStride));
    }
    // Accumulators are numbered in row-major order.
    auto locate = [&](int64_t number) {
      const Address &row = outRows[number / tile.vectors];
      int64_t column = (number % tile.vectors) * tile.lanes;
      return Address{type, row.pointer,
                     row.offset + (panel.out.stride * column),
                     panel.out.stride};
    };
    auto numbers = llvm::seq(rows * tile.vectors);
    Values accumulators = b.branch(
        panel.accumulates,
        [&] {
          return llvm::map_to_vector(numbers, [&](int64_t number) {
            return b.load(locate(number), lanes[number % tile.vectors]);
          });
        },
        [&] {
          return Values(numbers.size(), b.broadcast(panel.initial, tile.lanes));
        });
    accumulators = emitReduction(panel.reductions, 0, 0, accumulators);
    for (int64_t number : llvm::reverse(numbers))
      b.store(accumulators[number], locate(number),
              lanes[number % tile.vectors]);
  }

  /// Where a row of `lhs` starts, if it is not packed.
  Index getLhsOffset(Index row) {
    row += panel.firstRow;
    Index offset;
    for (const CollapsedLoop &loop : panel.collapsed) {
      Index rest = b.divide(row, loop.size);
      offset += (row - (rest * loop.size)) * loop.lhsStride;
      row = rest;
    }
    return offset + (row * panel.lhs.stride);
  }

  /// Adds the dynamic part of `offset` to `pointer`, and keeps the constant
  /// part apart: it becomes the displacement of a load, so rows share a
  /// register.
  Address advance(Value pointer, const Index &offset) {
    int64_t constant = offset.getConstantTerm();
    return {type, b.advance({type, pointer, offset - constant}), constant};
  }

  Values emitReduction(ArrayRef<ReductionLoop> loops, const Index &lhsOffset,
                       const Index &rhsOffset, ValueRange accumulators) {
    if (loops.empty())
      return emitOuterProduct(lhsOffset, rhsOffset, accumulators);
    const ReductionLoop &loop = loops.front();
    return b.loop(0, loop.size, 1, accumulators,
                  [&](const Index &k, ValueRange accumulators) {
                    return emitReduction(
                        loops.drop_front(), lhsOffset + (k * loop.lhsStride),
                        rhsOffset + (k * loop.rhsStride), accumulators);
                  });
  }

  /// One step of K: adds a column of `lhs` times a row of `rhs` to the tile.
  Values emitOuterProduct(const Index &lhsOffset, const Index &rhsOffset,
                          ValueRange accumulators) {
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
        results.push_back(
            multiplyAdd(factor, column, accumulators[results.size()]));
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
  const RegisterTile &tile;
  const Matmul &panel;
  Type type;
  /// The lanes of each vector of a row.
  SmallVector<Lanes> lanes;
  /// The rows of the tile that is being emitted.
  SmallVector<Address> lhsRows;
};

} // namespace

Matmul Matmul::sliceRows(const Index &first, const Index &count) const {
  Matmul part = *this;
  part.rows = count;
  part.out.offset += first * outRowStride;
  if (collapsed.empty())
    part.lhs.offset += first * lhs.stride;
  else
    part.firstRow += first;
  return part;
}

Matmul Matmul::sliceColumns(const Index &first, const Index &count) const {
  Matmul part = *this;
  part.columns = count;
  part.rhs.offset += first * rhs.stride;
  part.out.offset += first * out.stride;
  return part;
}

void callMicrokernel(Emitter &b, KernelGenerator &kernels,
                     const RegisterTile &tile, Matmul panel) {
  assert(tile.rows >= 1 && tile.vectors >= 1 && "the tile is empty");
  assert(panel.rhs.stride == 1 && "a strided rhs must be packed first");
  assert((!tile.isLhsPacked || panel.collapsed.empty()) &&
         "a packed lhs has one M loop");
  KernelKey key;
  key.AddString("microkernel");
  key.AddPointer(panel.out.type.getAsOpaquePointer());
  for (int64_t number : {tile.rows, tile.vectors, tile.lanes})
    key.AddInteger(number);
  for (bool flag : {tile.isMasked, tile.isNegated, tile.isLhsPacked})
    key.AddBoolean(flag);
  key.AddInteger(panel.reductions.size());
  key.AddInteger(panel.collapsed.size());

  // Each field of `panel` is either a constant in the code, and so a part of
  // the key, or an argument. `values` and `indices` point at the arguments.
  SmallVector<Value *> values;
  SmallVector<Value *> constants;
  for (Value *value : {&panel.accumulates, &panel.initial}) {
    Attribute known;
    bool isConstantInCode =
        tile.isSpecialized && matchPattern(*value, m_Constant(&known));
    (isConstantInCode ? constants : values).push_back(value);
    key.AddPointer(known.getAsOpaquePointer());
  }
  for (Address *address : {&panel.lhs, &panel.rhs, &panel.out}) {
    address->pointer = b.advance(*address);
    values.push_back(&address->pointer);
  }
  SmallVector<Index *> indices{&panel.rows, &panel.columns, &panel.lhs.stride,
                               &panel.outRowStride, &panel.out.stride};
  for (ReductionLoop &loop : panel.reductions)
    indices.append({&loop.size, &loop.lhsStride, &loop.rhsStride});
  if (!panel.collapsed.empty())
    indices.push_back(&panel.firstRow);
  for (CollapsedLoop &loop : panel.collapsed) {
    key.AddInteger(loop.size);
    indices.push_back(&loop.lhsStride);
  }
  llvm::erase_if(indices, [&](Index *index) {
    bool isConstantInCode = tile.isSpecialized
                                ? index->isConstant()
                                : index == &panel.out.stride && *index == 1;
    key.AddBoolean(isConstantInCode);
    key.AddInteger(isConstantInCode ? index->getConstantTerm() : 0);
    return isConstantInCode;
  });

  Values arguments;
  for (Value *value : values)
    arguments.push_back(*value);
  for (Index *index : indices)
    arguments.push_back(b.materialize(*index));
  auto emit = [&](Emitter &b, ValueRange parameters) {
    // Make `panel` refer to values inside the new function.
    auto next = parameters.begin();
    for (Value *value : values)
      *value = *next++;
    for (Value *value : constants)
      *value = b.clone(*value->getDefiningOp())->getResult(0);
    for (Index *index : indices)
      *index = Index::symbol(*next++);
    MicrokernelEmitter(b, kernels.getTarget(), tile, panel).emit();
  };
  kernels.callOrDefine(
      b,
      llvm::formatv("tile{0}x{1}", tile.rows, tile.vectors * tile.lanes).str(),
      key, arguments, emit);
}

} // namespace mlir::tad::cpu
