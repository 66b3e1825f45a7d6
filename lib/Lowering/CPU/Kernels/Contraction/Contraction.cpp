// Matrix products and convolutions: any `out += lhs * rhs` with a loop that
// only `lhs` depends on (rows), one that only `rhs` does (columns), and a sum.
//
//   for the other loops that rhs and out depend on
//     for each block of the sum
//       for each block of rows: pack it, if that pays
//         for each panel of columns: pack it, if that pays
//           for the other loops that out depends on
//             microkernel over the rows, through a buffer if the columns of out
//             are not contiguous

#include "Dimensions.h"
#include "Microkernel.h"

#include <cmath>

namespace mlir::tad::cpu {
namespace {

/// A number of rows for the tiles, and the time that they then take for a step.
struct Height {
  int64_t rows;
  double time;
};

class ContractionEmitter {
public:
  ContractionEmitter(Emitter &b, KernelGenerator &kernels, const LoopNest &nest,
                     const Roles &roles, bool isNegated);
  void emit();

private:
  Height chooseHeight(ArrayRef<unsigned> loops, int64_t vectors) const;
  Tile getTile(int64_t vectors, bool isMasked) const;
  Indices getSizesWhere(bool dependsOnRhs) const;
  bool needsPackedRows() const;
  void emitBlock(ArrayRef<Index> position, const Index &depth,
                 Value accumulates);
  void emitPanels(const Panel &block);
  void emitPanel(Panel panel, bool isLast);
  void packRows(Panel &panel);
  void packColumns(Panel &panel);
  void multiplyPanel(const Panel &panel, bool isLast);
  void multiplyInBuffer(const Panel &panel, bool isLast);

  Emitter &b;
  KernelGenerator &kernels;
  const LoopNest &nest;
  const Access &lhs, &rhs, &out;
  SmallVector<unsigned, 3> rows;
  unsigned column;
  bool isNegated;
  SmallVector<unsigned> sums;
  int64_t lanes;
  int64_t panelVectors;
  /// The columns of a panel that uses all registers.
  double fullPanel;
  bool isSpecialized;
  /// Where blocks are packed to, if they are, and the rows of a block of `lhs`.
  Value packedRhs, packedLhs, packedOut;
  int64_t packedRows = 0, packedDepth = 0, bufferedRows = 0;
};

} // namespace

ContractionEmitter::ContractionEmitter(Emitter &b, KernelGenerator &kernels,
                                       const LoopNest &nest, const Roles &roles,
                                       bool isNegated)
    : b(b), kernels(kernels), nest(nest), lhs(*roles.lhs), rhs(*roles.rhs),
      out(nest.outputs[0]), rows(roles.rows), column(roles.column),
      isNegated(isNegated), lanes(kernels.getTarget().getLanes(out.type)),
      panelVectors(kernels.getTarget().getNumRegisters() / 8),
      fullPanel(static_cast<double>(panelVectors * lanes)),
      isSpecialized(product(nest.getSizes()).estimate() >= 16384) {
  for (unsigned loop = 0; loop < nest.loops.size(); ++loop)
    if (!out.dependsOn(loop))
      sums.push_back(loop);
  if (std::optional<int64_t> columns = nest.loops[column].size.getConstant()) {
    while (lanes > 4 && *columns <= lanes / 2)
      lanes /= 2;
    // Five vectors are better done as three and two than as four and one.
    int64_t vectors = llvm::divideCeilSigned(*columns, lanes);
    panelVectors = llvm::divideCeilSigned(
        vectors, llvm::divideCeilSigned(vectors, panelVectors));
  }
  // Flattened loops fill their tiles, but each row's address takes divisions.
  ArrayRef<unsigned> innermost = ArrayRef(rows).take_front();
  double apart = chooseHeight(innermost, panelVectors).time *
                 countIterations(nest, ArrayRef(rows).drop_front()).estimate();
  double together = chooseHeight(rows, panelVectors).time *
                    (1.02 + (2 / countIterations(nest, sums).estimate()));
  bool isBuffered = out.strides[column] != 1 && out.strides[rows[0]] == 1;
  if (!isSpecialized || (apart <= together && !isBuffered))
    rows.resize(1);
}

Height ContractionEmitter::chooseHeight(ArrayRef<unsigned> loops,
                                        int64_t vectors) const {
  // Beside the sums, registers hold a row of `rhs` and an element of `lhs`.
  // Unless its distance is built in, each row needs one for its address too.
  bool isBuiltIn =
      isSpecialized && loops.size() == 1 && lhs.strides[loops[0]].isConstant();
  int64_t most = std::min<int64_t>(
      (kernels.getTarget().getNumRegisters() - vectors - 1) / vectors,
      isBuiltIn ? 12 : 8);
  Index size = countIterations(nest, loops);
  bool isExact = isSpecialized && size.isConstant();
  auto count = static_cast<int64_t>(std::min(size.estimate(), 1e9));
  auto getTileTime = [&](int64_t height) {
    return std::max(static_cast<double>(height * vectors), 8.0) + 1.2;
  };
  Height best{most, HUGE_VAL};
  for (int64_t height = most; height > 1; --height) {
    int64_t whole = count / height;
    int64_t rest = count % height;
    double time = (static_cast<double>(whole) * getTileTime(height)) +
                  (rest == 0 ? 0 : getTileTime(isExact ? rest : height));
    if (time < best.time)
      best = {height, time};
  }
  return best;
}

Tile ContractionEmitter::getTile(int64_t vectors, bool isMasked) const {
  return {chooseHeight(rows, packedLhs ? panelVectors : vectors).rows,
          vectors,
          lanes,
          isMasked,
          isNegated,
          isSpecialized,
          packedLhs != nullptr};
}

/// The sizes of the output's loops outside the microkernel that `rhs` depends
/// on, or of those that it does not. Other loops get a size of one.
Indices ContractionEmitter::getSizesWhere(bool dependsOnRhs) const {
  Indices sizes = nest.getSizes();
  for (unsigned loop = 0; loop < sizes.size(); ++loop)
    if (llvm::is_contained(rows, loop) || loop == column ||
        !out.dependsOn(loop) || rhs.dependsOn(loop) != dependsOnRhs)
      sizes[loop] = 1;
  return sizes;
}

/// Whether each step of the sum would take a tile far across `lhs`, and
/// enough panels share the cost of copying it.
bool ContractionEmitter::needsPackedRows() const {
  double step = lhs.strides[sums.back()].estimate() *
                static_cast<double>(getByteSize(out.type));
  return sums.size() == 1 && rows.size() == 1 && lhs.strides[rows[0]] == 1 &&
         step >= 512 && isSpecialized && product(getSizesWhere(false)) == 1 &&
         nest.loops[column].size.estimate() >= 4 * fullPanel;
}

void ContractionEmitter::emit() {
  const Index &depth = nest.loops[sums.front()].size;
  Index sliceBytes = panelVectors * lanes * getByteSize(out.type);
  for (unsigned loop : llvm::drop_begin(sums))
    sliceBytes = sliceBytes * nest.loops[loop].size;

  // A panel is read once for each tile of rows, so it should stay in the cache.
  // So should `lhs` if its rows are adjacent, since tiles then share lines.
  int64_t bytesOfEach = getByteSize(out.type);
  double budget = 1024 * fullPanel * static_cast<double>(bytesOfEach);
  if (lhs.strides[rows[0]] == 1 && lhs.strides[sums.back()] != 1)
    budget /= needsPackedRows() ? 4 : 8;
  auto block =
      std::max<int64_t>(std::llround(budget / sliceBytes.estimate()), 1);
  if (std::optional<int64_t> size = depth.getConstant())
    block = llvm::divideCeilSigned(*size, llvm::divideCeilSigned(*size, block));

  int64_t height = chooseHeight(rows, panelVectors).rows;
  Index rowCount = countIterations(nest, rows);
  if (isSpecialized && out.strides[column] != 1 && out.strides[rows[0]] == 1) {
    bufferedRows = 48 * height;
    packedOut =
        b.allocateOnStack(bufferedRows * panelVectors * lanes * bytesOfEach);
  }
  if (needsPackedRows()) {
    // One step more leaves room for what a whole vector writes past a tile.
    packedDepth = block + 1;
    packedRows =
        llvm::alignTo(std::min(2 * cacheBytes / (block * bytesOfEach),
                               rowCount.getConstant().value_or(cacheBytes)),
                      height);
    packedLhs = b.allocateOnStack(packedRows * packedDepth * bytesOfEach);
  }

  // Rows of a panel that lie far apart compete for a few sets of the cache.
  double reuse = (product(getSizesWhere(false)) * rowCount).estimate();
  double rowStep = rhs.strides[sums.back()].estimate();
  // Tasks may not allocate, so a panel goes on the stack whenever it can.
  Index bytes = sliceBytes * block;
  bool fitsStack = bytes.isConstant() && bytes.estimate() <= 2 * cacheBytes;
  if (rhs.strides[column] != 1 ||
      (fitsStack && reuse >= 96 && rowStep >= 8 * fullPanel))
    packedRhs = fitsStack ? b.allocateOnStack(bytes.getConstantTerm())
                          : b.allocate(bytes);

  b.loops(getSizesWhere(true), [&](ArrayRef<Index> outer) {
    // An empty sum still has to write its initial value.
    b.loop(0, b.max(depth, 1), block, [&](const Index &first) {
      Indices position(outer);
      position[sums.front()] = first;
      std::optional<int64_t> size = depth.getConstant();
      emitBlock(position,
                size && *size % block == 0 ? block
                                           : b.min(depth - first, block),
                out.splat ? b.compare(arith::CmpIPredicate::ne, first, 0)
                          : b.constant(b.getBoolAttr(true)));
    });
  });
  if (packedRhs && !fitsStack)
    b.free(packedRhs);
}

void ContractionEmitter::emitBlock(ArrayRef<Index> position, const Index &depth,
                                   Value accumulates) {
  Panel block{.lhs = lhs.at(position, lhs.strides[rows.back()]),
              .rhs = rhs.at(position, rhs.strides[column]),
              .out = out.at(position, out.strides[column]),
              .rows = countIterations(nest, rows),
              .columns = nest.loops[column].size,
              .outRowStride = out.strides[rows.front()],
              .sums = {},
              .accumulates = accumulates,
              .initial =
                  out.splat ? out.splat : b.constant(b.getZeroAttr(out.type))};
  for (unsigned loop : sums)
    block.sums.push_back(
        {nest.loops[loop].size, lhs.strides[loop], rhs.strides[loop]});
  block.sums.front().size = depth;
  for (unsigned loop : llvm::drop_end(rows))
    block.digits.push_back(
        {nest.loops[loop].size.getConstantTerm(), lhs.strides[loop]});
  if (!packedLhs) {
    emitPanels(block);
    return;
  }
  b.loop(0, block.rows, packedRows, [&](const Index &first) {
    Panel part = block.sliceRows(first, b.min(block.rows - first, packedRows));
    packRows(part);
    emitPanels(part);
  });
}

void ContractionEmitter::emitPanels(const Panel &block) {
  auto getPanel = [&](const Index &first, const Index &columns) {
    Panel panel = block;
    panel.columns = columns;
    panel.rhs.offset += first * block.rhs.stride;
    panel.out.offset += first * block.out.stride;
    return panel;
  };
  int64_t width = panelVectors * lanes;
  Index whole = b.divide(block.columns, width) * width;
  b.loop(0, whole, width, [&](const Index &first) {
    emitPanel(getPanel(first, width), /*isLast=*/false);
  });
  b.when(b.compare(arith::CmpIPredicate::slt, whole, block.columns), [&] {
    emitPanel(getPanel(whole, block.columns - whole), /*isLast=*/true);
  });
}

void ContractionEmitter::emitPanel(Panel panel, bool isLast) {
  if (packedRhs)
    packColumns(panel);
  b.loops(getSizesWhere(false), [&](ArrayRef<Index> inner) {
    Panel part = panel;
    part.lhs.offset += dot(inner, lhs.strides);
    part.out.offset += dot(inner, out.strides);
    if (packedOut)
      multiplyInBuffer(part, isLast);
    else
      multiplyPanel(part, isLast);
  });
}

void ContractionEmitter::packRows(Panel &panel) {
  Sum &sum = panel.sums.front();
  int64_t height = chooseHeight(rows, panelVectors).rows;
  auto width = static_cast<int64_t>(llvm::PowerOf2Ceil(height));
  // A few steps at a time, so that each line of `lhs` is fetched once.
  constexpr int64_t steps = 16;
  b.loop(0, sum.size, steps, [&](const Index &first) {
    Index end = b.min(first + steps, sum.size);
    b.loop(0, panel.rows, height, [&](const Index &top) {
      Lanes present = b.firstLanes(panel.rows - top, width);
      b.loop(first, end, 1, [&](const Index &k) {
        Address from{lhs.type, lhs.pointer,
                     panel.lhs.offset + (k * sum.lhsStride) + top};
        b.store(b.load(from, present),
                {lhs.type, packedLhs, (top * packedDepth) + (k * height)},
                {width});
      });
    });
  });
  panel.lhs = {lhs.type, packedLhs, 0, packedDepth};
  sum.lhsStride = height;
}

void ContractionEmitter::packColumns(Panel &panel) {
  Indices sizes;
  Access from{rhs.type, rhs.pointer, panel.rhs.offset};
  for (const Sum &sum : panel.sums) {
    sizes.push_back(sum.size);
    from.strides.push_back(sum.rhsStride);
  }
  sizes.push_back(panelVectors * lanes);
  Access to{rhs.type, packedRhs, 0, getRowMajorStrides(sizes)};
  for (auto [sum, stride] : llvm::zip(panel.sums, to.strides))
    sum.rhsStride = stride;
  sizes.back() = panel.columns;
  from.strides.push_back(panel.rhs.stride);
  kernels.emitSerialCall(b, kernels.getCopy(sizes, from, to));
  panel.rhs = {rhs.type, packedRhs};
}

/// Transposing the sums is far cheaper than scattering them.
void ContractionEmitter::multiplyInBuffer(const Panel &panel, bool isLast) {
  int64_t width = panelVectors * lanes;
  b.loop(0, panel.rows, bufferedRows, [&](const Index &first) {
    Panel part =
        panel.sliceRows(first, b.min(panel.rows - first, bufferedRows));
    Indices sizes{part.rows, part.columns};
    Access target{out.type, out.pointer, part.out.offset, {1, part.out.stride}};
    Access buffer{out.type, packedOut, 0, {width, 1}};
    b.when(part.accumulates, [&] {
      kernels.emitSerialCall(b, kernels.getCopy(sizes, target, buffer));
    });
    part.out = {out.type, packedOut};
    part.outRowStride = width;
    multiplyPanel(part, isLast);
    kernels.emitSerialCall(b, kernels.getCopy(sizes, buffer, target));
  });
}

/// The last panel has the columns that do not fill one.
void ContractionEmitter::multiplyPanel(const Panel &panel, bool isLast) {
  if (!isLast) {
    multiply(b, kernels, getTile(panelVectors, false), panel);
    return;
  }
  Index needed = b.divide(panel.columns + (lanes - 1), lanes);
  std::optional<int64_t> columns = panel.columns.getConstant();
  bool isMasked = !columns || *columns % lanes != 0;
  for (int64_t vectors = 1; vectors <= panelVectors; ++vectors)
    b.when(b.compare(arith::CmpIPredicate::eq, needed, vectors),
           [&] { multiply(b, kernels, getTile(vectors, isMasked), panel); });
}

LogicalResult emitContraction(Emitter &b, KernelGenerator &kernels,
                              const LoopNest &nest) {
  std::optional<MultiplyAdd> body = matchMultiplyAdd(*nest.body);
  if (!body || !isa<Float32Type, Float64Type>(nest.outputs[0].type) ||
      !llvm::is_contained(nest.outputs[0].strides, Index(0)))
    return failure();
  std::optional<Roles> roles = chooseRoles(
      nest, *body, kernels.getTarget().getLanes(nest.outputs[0].type));
  if (!roles)
    return failure();
  ContractionEmitter(b, kernels, nest, *roles, body->isNegated).emit();
  return success();
}

} // namespace mlir::tad::cpu
