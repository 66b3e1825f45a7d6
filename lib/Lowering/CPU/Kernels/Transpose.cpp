// Copies whose source and destination are contiguous along different loops.
// Square tiles are read by rows, transposed in registers, and written by rows.

#include "KernelGenerator.h"
#include "Lowering/CPU/Bodies.h"

namespace mlir::tad::cpu {

/// Swaps the two off-diagonal blocks of every square of twice their size, for
/// each size of block in turn.
static void transpose(Emitter &b, MutableArrayRef<Value> rows) {
  auto size = static_cast<int64_t>(rows.size());
  for (int64_t block = size / 2; block > 0; block /= 2) {
    SmallVector<int64_t> upper;
    SmallVector<int64_t> lower;
    for (int64_t lane = 0; lane < size; ++lane) {
      upper.push_back((lane & block) != 0 ? size + lane - block : lane);
      lower.push_back(upper.back() + block);
    }
    for (int64_t row = 0; row < size; ++row) {
      if ((row & block) != 0)
        continue;
      Value first = rows[row];
      Value second = rows[row + block];
      rows[row] = vector::ShuffleOp::create(b, first, second, upper);
      rows[row + block] = vector::ShuffleOp::create(b, first, second, lower);
    }
  }
}

/// Transposes one matrix. Its sizes and strides are arguments, so that all
/// matrices share this code. Both sizes are at least `tile`, and the last tiles
/// move back to end at the edge, where they copy some elements again.
static void emitMatrix(Emitter &b, Type type, int64_t tile,
                       ValueRange arguments) {
  Value from = arguments[0];
  Value to = arguments[1];
  Indices given = llvm::map_to_vector<4>(arguments.drop_front(2), Index::of);
  const Index &rows = given[0];
  const Index &columns = given[1];
  const Index &fromStride = given[2];
  const Index &toStride = given[3];
  b.loop(0, rows, tile, [&](const Index &nextRow) {
    Index row = b.min(nextRow, rows - tile);
    b.loop(0, columns, tile, [&](const Index &nextColumn) {
      Index column = b.min(nextColumn, columns - tile);
      Value source = b.advance({type, from, (row * fromStride) + column});
      Value destination = b.advance({type, to, (column * toStride) + row});
      Values vectors;
      for (int64_t line = 0; line < tile; ++line)
        vectors.push_back(b.load({type, source, fromStride * line}, {tile}));
      transpose(b, vectors);
      for (int64_t line = 0; line < tile; ++line)
        b.store(vectors[line], {type, destination, toStride * line}, {tile});
    });
  });
}

static std::optional<unsigned> findContiguousLoop(const Access &access) {
  const Index *found = llvm::find(access.strides, Index(1));
  if (found == access.strides.end())
    return std::nullopt;
  return found - access.strides.begin();
}

LogicalResult emitTranspose(Emitter &b, KernelGenerator &kernels,
                            const LoopNest &nest) {
  if (!isCopy(*nest.body) || nest.isOrdered())
    return failure();
  const Access &from = nest.inputs[0];
  const Access &to = nest.outputs[0];
  std::optional<unsigned> column = findContiguousLoop(from);
  std::optional<unsigned> row = findContiguousLoop(to);
  if (!row || !column || !from.dependsOn(*row) || row == column ||
      getByteSize(to.type) < 4)
    return failure();

  Indices sizes = nest.getSizes();
  Index rows = std::exchange(sizes[*row], 1);
  Index columns = std::exchange(sizes[*column], 1);
  int64_t tile = std::min<int64_t>(kernels.getTarget().getLanes(to.type), 8);
  while (static_cast<double>(tile) >
         std::min(rows.estimate(), columns.estimate()))
    tile /= 2;
  if (tile < 2)
    return failure();

  auto emitTiles = [&] {
    KernelKey key;
    key.AddString("transpose");
    key.AddPointer(to.type.getAsOpaquePointer());
    key.AddInteger(tile);
    b.loops(sizes, [&](ArrayRef<Index> position) {
      Values arguments{b.advance(from.at(position)),
                       b.advance(to.at(position))};
      for (const Index &index :
           {rows, columns, from.strides[*row], to.strides[*column]})
        arguments.push_back(b.materialize(index));
      kernels.call(b, "transpose", key, arguments,
                   [&](Emitter &b, ValueRange parameters) {
                     emitMatrix(b, to.type, tile, parameters);
                   });
    });
    return Values();
  };
  auto emitElements = [&] {
    b.loops(nest.getSizes(), [&](ArrayRef<Index> position) {
      b.store(b.load(from.at(position)), to.at(position));
    });
    return Values();
  };
  b.branch(b.compare(arith::CmpIPredicate::sge, b.min(rows, columns), tile),
           emitTiles, emitElements);
  return success();
}

} // namespace mlir::tad::cpu
