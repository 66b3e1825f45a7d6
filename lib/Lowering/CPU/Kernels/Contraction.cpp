// Matrix products and convolutions: any `out += lhs * rhs` with a loop that
// only `lhs` depends on (rows), one that only `rhs` does (columns), and a sum.
//
//   for the other loops that rhs and out depend on
//     for each block of the sum
//       for each block of rows: pack it, if that pays
//         for each panel of columns: pack it, if that pays
//           for the other loops that out depends on
//             microkernel over the rows

#include "Bodies.h"
#include "Kernels/Microkernel.h"

#include <cmath>

namespace mlir::tad::cpu {
namespace {

/// The roles of the operands and loops.
struct Roles {
  const Access *lhs, *rhs;
  unsigned row, column;
};

class ContractionEmitter {
public:
  ContractionEmitter(Emitter &b, Library &library, const Nest &nest,
                     const Roles &roles, bool isNegated);
  void emit();

private:
  int64_t chooseHeight(int64_t vectors) const;
  Tile getTile(int64_t vectors, bool isMasked) const;
  Indices getSizesWhere(bool dependsOnRhs) const;
  bool needsPackedRows() const;
  void emitBlock(ArrayRef<Index> position, const Index &depth,
                 Value accumulates);
  void emitPanels(const Panel &block);
  void emitPanel(Panel panel, bool isLast);
  void packRows(Panel &panel);
  void packColumns(Panel &panel);
  void multiplyRest(const Panel &panel);

  Emitter &b;
  Library &library;
  const Nest &nest;
  const Access &lhs, &rhs, &out;
  unsigned row, column;
  bool isNegated;
  SmallVector<unsigned> sums;
  int64_t lanes;
  int64_t panelVectors;
  /// The columns of a panel that uses all registers.
  double fullPanel;
  bool isSpecialized;
  /// Where blocks are packed to, if they are, and the rows of a block of `lhs`.
  Value packedRhs, packedLhs;
  int64_t packedRows = 0, packedDepth = 0;
};

} // namespace

static double roundUp(double size, int64_t multiple) {
  auto step = static_cast<double>(multiple);
  return std::ceil(size / step) * step;
}

/// The time of one multiplication, where a full vector's takes 1 / lanes.
static double getCost(const Nest &nest, const Roles &roles, int64_t lanes) {
  const Access &out = nest.outputs[0];
  double depth = 1;
  double reuse = 1;
  for (auto [number, loop] : llvm::enumerate(nest.loops)) {
    if (!out.dependsOn(number))
      depth *= loop.size.estimate();
    else if (!roles.rhs->dependsOn(number))
      reuse *= loop.size.estimate();
  }
  double rows = nest.loops[roles.row].size.estimate();
  double columns = nest.loops[roles.column].size.estimate();
  double vectors = roundUp(columns, lanes) / static_cast<double>(lanes);
  // Fewer than eight sums do not keep the multipliers busy.
  double cost = vectors / columns * std::max(1.0, 8 / (rows * vectors));
  cost *= 1 + (0.2 / rows);
  if (roles.rhs->strides[roles.column] != 1)
    cost += 0.5 / reuse;
  if (out.strides[roles.column] != 1)
    cost += 4 / depth;
  return cost;
}

static std::optional<Roles> chooseRoles(const Nest &nest, MultiplyAdd body,
                                        int64_t lanes) {
  const Access &out = nest.outputs[0];
  const Access *lhs = &nest.inputs[body.lhs];
  const Access *rhs = &nest.inputs[body.rhs];
  auto loops = llvm::seq<unsigned>(nest.loops.size());
  auto isOwnLoop = [&](unsigned loop, const Access *own, const Access *other) {
    return out.dependsOn(loop) && own->dependsOn(loop) &&
           !other->dependsOn(loop);
  };
  std::optional<Roles> best;
  auto consider = [&](Roles roles) {
    if (isOwnLoop(roles.row, roles.lhs, roles.rhs) &&
        isOwnLoop(roles.column, roles.rhs, roles.lhs) &&
        !(nest.loops[roles.row].overlaps &&
          nest.loops[roles.column].overlaps) &&
        (!best || getCost(nest, roles, lanes) < getCost(nest, *best, lanes)))
      best = roles;
  };
  for (unsigned row : llvm::reverse(loops)) {
    for (unsigned column : loops) {
      consider({lhs, rhs, row, column});
      consider({rhs, lhs, row, column});
    }
  }
  return best;
}

ContractionEmitter::ContractionEmitter(Emitter &b, Library &library,
                                       const Nest &nest, const Roles &roles,
                                       bool isNegated)
    : b(b), library(library), nest(nest), lhs(*roles.lhs), rhs(*roles.rhs),
      out(nest.outputs[0]), row(roles.row), column(roles.column),
      isNegated(isNegated), lanes(library.getTarget().getLanes(out.type)),
      panelVectors(library.getTarget().getNumRegisters() / 8),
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
}

int64_t ContractionEmitter::chooseHeight(int64_t vectors) const {
  // Beside the sums, registers hold a row of `rhs` and an element of `lhs`.
  // Unless its distance is built in, each row needs one for its address too.
  int64_t most = std::min<int64_t>(
      (library.getTarget().getNumRegisters() - vectors - 1) / vectors,
      isSpecialized && lhs.strides[row].isConstant() ? 12 : 8);
  const Index &rows = nest.loops[row].size;
  bool isExact = isSpecialized && rows.isConstant();
  auto getTime = [&](int64_t height) {
    auto getTileTime = [&](int64_t rows) {
      return std::max(static_cast<double>(rows * vectors), 8.0) + 1.2;
    };
    auto count = static_cast<int64_t>(std::min(rows.estimate(), 1e9));
    int64_t whole = count / height;
    int64_t rest = count % height;
    return (static_cast<double>(whole) * getTileTime(height)) +
           (rest == 0 ? 0 : getTileTime(isExact ? rest : height));
  };
  int64_t best = most;
  for (int64_t height = most - 1; height > 1; --height)
    if (getTime(height) < getTime(best))
      best = height;
  return best;
}

Tile ContractionEmitter::getTile(int64_t vectors, bool isMasked) const {
  return {chooseHeight(packedLhs ? panelVectors : vectors),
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
    if (loop == row || loop == column || !out.dependsOn(loop) ||
        rhs.dependsOn(loop) != dependsOnRhs)
      sizes[loop] = 1;
  return sizes;
}

/// Whether each step of the sum would take a tile far across `lhs`, and
/// enough panels share the cost of copying it.
bool ContractionEmitter::needsPackedRows() const {
  double step = lhs.strides[sums.back()].estimate() *
                static_cast<double>(getByteSize(out.type));
  return sums.size() == 1 && lhs.strides[row] == 1 && step >= 512 &&
         isSpecialized && product(getSizesWhere(false)) == 1 &&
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
  if (lhs.strides[row] == 1 && lhs.strides[sums.back()] != 1)
    budget /= needsPackedRows() ? 4 : 8;
  auto block =
      std::max<int64_t>(std::llround(budget / sliceBytes.estimate()), 1);
  if (std::optional<int64_t> size = depth.getConstant())
    block = llvm::divideCeilSigned(*size, llvm::divideCeilSigned(*size, block));

  if (needsPackedRows()) {
    // One step more leaves room for what a whole vector writes past a tile.
    packedDepth = block + 1;
    int64_t height = chooseHeight(panelVectors);
    packedRows = llvm::alignTo(
        std::min(2 * cacheBytes / (block * bytesOfEach),
                 nest.loops[row].size.getConstant().value_or(cacheBytes)),
        height);
    packedLhs = b.allocateOnStack(packedRows * packedDepth * bytesOfEach);
  }

  // Rows of a panel that lie far apart compete for a few sets of the cache.
  double reuse =
      (product(getSizesWhere(false)) * nest.loops[row].size).estimate();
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
  Panel block{.lhs = lhs.at(position, lhs.strides[row]),
              .rhs = rhs.at(position, rhs.strides[column]),
              .out = out.at(position, out.strides[column]),
              .rows = nest.loops[row].size,
              .columns = nest.loops[column].size,
              .outRowStride = out.strides[row],
              .sums = {},
              .accumulates = accumulates,
              .initial =
                  out.splat ? out.splat : b.constant(b.getZeroAttr(out.type))};
  for (unsigned loop : sums)
    block.sums.push_back(
        {nest.loops[loop].size, lhs.strides[loop], rhs.strides[loop]});
  block.sums.front().size = depth;
  if (!packedLhs) {
    emitPanels(block);
    return;
  }
  b.loop(0, block.rows, packedRows, [&](const Index &first) {
    Panel part = block;
    part.rows = b.min(block.rows - first, packedRows);
    part.lhs.offset += first * block.lhs.stride;
    part.out.offset += first * block.outRowStride;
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
    if (isLast)
      multiplyRest(part);
    else
      multiply(b, library, getTile(panelVectors, false), part);
  });
}

void ContractionEmitter::packRows(Panel &panel) {
  Sum &sum = panel.sums.front();
  int64_t height = chooseHeight(panelVectors);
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
  library.runSerially(b, library.getCopy(sizes, from, to));
  panel.rhs = {rhs.type, packedRhs};
}

/// Multiplies the columns that do not fill a panel.
void ContractionEmitter::multiplyRest(const Panel &panel) {
  Index needed = b.divide(panel.columns + (lanes - 1), lanes);
  std::optional<int64_t> columns = panel.columns.getConstant();
  bool isMasked = !columns || *columns % lanes != 0;
  for (int64_t vectors = 1; vectors <= panelVectors; ++vectors)
    b.when(b.compare(arith::CmpIPredicate::eq, needed, vectors),
           [&] { multiply(b, library, getTile(vectors, isMasked), panel); });
}

LogicalResult emitContraction(Emitter &b, Library &library, const Nest &nest) {
  std::optional<MultiplyAdd> body = matchMultiplyAdd(*nest.body);
  if (!body || !isa<Float32Type, Float64Type>(nest.outputs[0].type) ||
      !llvm::is_contained(nest.outputs[0].strides, Index(0)))
    return failure();
  std::optional<Roles> roles = chooseRoles(
      nest, *body, library.getTarget().getLanes(nest.outputs[0].type));
  if (!roles)
    return failure();
  ContractionEmitter(b, library, nest, *roles, body->isNegated).emit();
  return success();
}

} // namespace mlir::tad::cpu
