#include "Blocking.h"

#include <cassert>
#include <cmath>

namespace mlir::tad::cpu {

/// With fewer multiply-adds, compiling a microkernel of its own takes longer
/// than a contraction is ever likely to run.
constexpr double minProductsToSpecialize = 16384;
/// The limit on a packed operand, which must fit in the cache and on the stack.
constexpr int64_t maxPackedBytes = 2 * cacheBytes;
/// A contiguous `rhs` is packed only if each panel serves this many rows, and
/// the rows of `rhs` lie this many panels apart.
constexpr double minRowsToPackRhs = 96;
constexpr double minPanelsToPackRhs = 8;
/// `lhs` is packed only if each block serves this many panels, and a step of K
/// moves this many bytes in it.
constexpr double minPanelsToPackLhs = 4;
constexpr double minStepBytesToPackLhs = 512;

static bool fitsStack(const Index &bytes) {
  return bytes.isConstant() && bytes.estimate() <= maxPackedBytes;
}

Blocking::Blocking(const LoopNest &nest, ContractionDims inferred,
                   const Target &target)
    : dims(std::move(inferred)), lanes(target.getLanes(dims.out->type)),
      panelVectors(target.getNumRegisters() / 8),
      isSpecialized(product(nest.getSizes()).estimate() >=
                    minProductsToSpecialize),
      nest(nest), target(target), elementBytes(getByteSize(dims.out->type)),
      widestPanel(static_cast<double>(panelVectors * lanes)) {
  assert(!dims.m.empty() && !dims.k.empty() && "not a contraction");
  assert(!nest.isEmpty() && "an empty contraction has no blocks");
  fitPanelToColumns();
  if (!shouldCollapseM())
    dims.m.resize(1);
  chooseBlockDepth();
  if (isSpecialized && isOutColumnMajor())
    bufferedRows = 48 * getTileRows();
  chooseLhsPacking();
  chooseRhsPacking();
}

Indices Blocking::getOtherSizes(bool indexRhs) const {
  Indices sizes = nest.getSizes();
  for (unsigned loop = 0; loop < sizes.size(); ++loop)
    if (llvm::is_contained(dims.m, loop) || loop == dims.n ||
        llvm::is_contained(dims.k, loop) ||
        dims.rhs->dependsOn(loop) != indexRhs)
      sizes[loop] = 1;
  return sizes;
}

bool Blocking::isOutColumnMajor() const {
  return dims.out->strides[dims.n] != 1 && dims.out->strides[dims.m[0]] == 1;
}

Index Blocking::getPanelBytesPerStep() const {
  Index bytes = getPanelWidth() * elementBytes;
  for (unsigned loop : llvm::drop_begin(dims.k))
    bytes = bytes * nest.loops[loop].size;
  return bytes;
}

double Blocking::getLhsStepBytes() const {
  return dims.lhs->strides[dims.k.back()].estimate() *
         static_cast<double>(elementBytes);
}

double Blocking::getRowsPerPanel() const {
  return (product(getInnerSizes()) * nest.getTripCount(dims.m)).estimate();
}

//===----------------------------------------------------------------------===//
// The register tile
//===----------------------------------------------------------------------===//

/// Narrows the vectors if N would leave half of their lanes idle, and evens out
/// the panels: five vectors run faster as three and two than as four and one.
void Blocking::fitPanelToColumns() {
  std::optional<int64_t> columns = nest.loops[dims.n].size.getConstant();
  if (!columns)
    return;
  while (lanes > 4 && *columns <= lanes / 2)
    lanes /= 2;
  int64_t vectors = llvm::divideCeilSigned(*columns, lanes);
  int64_t panels = llvm::divideCeilSigned(vectors, panelVectors);
  panelVectors = llvm::divideCeilSigned(vectors, panels);
}

Blocking::TileRows Blocking::chooseTileRows(ArrayRef<unsigned> m,
                                            int64_t vectors) const {
  // Beside the accumulators, vector registers hold a row of the panel and one
  // broadcast element of `lhs`. Unless the rows of `lhs` lie a constant apart,
  // each also needs a general-purpose register for its address.
  bool hasConstantStride =
      isSpecialized && m.size() == 1 && dims.lhs->strides[m[0]].isConstant();
  int64_t maxRows =
      std::min<int64_t>((target.getNumRegisters() - vectors - 1) / vectors,
                        hasConstantStride ? 12 : 8);
  Index size = nest.getTripCount(m);
  // Leftover rows get a shorter tile only if their number is a constant in the
  // microkernel. Otherwise they cost a whole tile.
  bool hasShorterLastTile = isSpecialized && size.isConstant();
  auto count = static_cast<int64_t>(std::min(size.estimate(), 1e9));
  auto getTileTime = [&](int64_t rows) {
    constexpr double loopOverhead = 1.2;
    return std::max(static_cast<double>(rows * vectors), fmasInFlight) +
           loopOverhead;
  };
  TileRows best{maxRows, HUGE_VAL};
  for (int64_t rows = maxRows; rows > 1; --rows) {
    int64_t tiles = count / rows;
    int64_t rest = count % rows;
    double time =
        (static_cast<double>(tiles) * getTileTime(rows)) +
        (rest == 0 ? 0 : getTileTime(hasShorterLastTile ? rest : rows));
    if (time < best.time)
      best = {rows, time};
  }
  return best;
}

/// Collapsed M loops leave only one partial tile, where separate ones leave one
/// for each outer iteration. But finding each row of `lhs` then takes a
/// division for each loop.
bool Blocking::shouldCollapseM() const {
  ArrayRef<unsigned> m = dims.m;
  double separate = chooseTileRows(m.take_front(), panelVectors).time *
                    nest.getTripCount(m.drop_front()).estimate();
  double collapsed = chooseTileRows(m, panelVectors).time *
                     (1.02 + (2 / nest.getTripCount(dims.k).estimate()));
  // A column-major result is transposed in blocks, which should be tall.
  return isSpecialized && (collapsed < separate || isOutColumnMajor());
}

RegisterTile Blocking::getTile(int64_t vectors, bool isMasked) const {
  assert(vectors >= 1 && vectors <= panelVectors && "wider than a panel");
  // A packed `lhs` is laid out for the tile of a whole panel.
  return {.rows =
              chooseTileRows(dims.m, packedLhs ? panelVectors : vectors).rows,
          .vectors = vectors,
          .lanes = lanes,
          .isMasked = isMasked,
          .isNegated = dims.isNegated,
          .isSpecialized = isSpecialized,
          .isLhsPacked = packedLhs.has_value()};
}

//===----------------------------------------------------------------------===//
// Cache blocks and packing
//===----------------------------------------------------------------------===//

/// In a large column-major `lhs`, as in A^T B, each step of K takes a tile to
/// another cache line and soon to another page. Packing avoids that, if enough
/// panels share the cost of the copy.
bool Blocking::shouldPackLhs() const {

  return dims.k.size() == 1 && dims.m.size() == 1 &&
         dims.lhs->strides[dims.m[0]] == 1 &&
         getLhsStepBytes() >= minStepBytesToPackLhs && isSpecialized &&
         product(getInnerSizes()) == 1 &&
         nest.loops[dims.n].size.estimate() >= minPanelsToPackLhs * widestPanel;
}

/// A panel of `rhs` is read again for each tile of rows, so K is divided into
/// blocks whose panels stay in the cache.
void Blocking::chooseBlockDepth() {
  double budget = 1024 * widestPanel * static_cast<double>(elementBytes);
  // Neighbouring tiles of a column-major `lhs` share cache lines, so those
  // have to stay as well.
  if (dims.lhs->strides[dims.m[0]] == 1 &&
      dims.lhs->strides[dims.k.back()] != 1)
    budget /= shouldPackLhs() ? 4 : 8;
  // An outer loop that might be empty would leave the result unwritten.
  while (dims.k.size() > 1 && nest.loops[dims.k[0]].size.isConstant() &&
         dims.rhs->dependsOn(dims.k[0]) &&
         getPanelBytesPerStep().estimate() > maxPackedBytes) {
    outerK.push_back(dims.k[0]);
    dims.k.erase(dims.k.begin());
  }
  blockDepth = std::max<int64_t>(
      std::llround(budget / getPanelBytesPerStep().estimate()), 1);
  // Keep the number of blocks, but even out their sizes.
  if (std::optional<int64_t> size = nest.loops[dims.k[0]].size.getConstant())
    blockDepth = llvm::divideCeilSigned(
        *size, llvm::divideCeilSigned(*size, blockDepth));
}

void Blocking::chooseLhsPacking() {
  if (!shouldPackLhs())
    return;
  int64_t rows =
      std::min(maxPackedBytes / (blockDepth * elementBytes),
               nest.getTripCount(dims.m).getConstant().value_or(cacheBytes));
  // Packing stores whole vectors, and the last of a tile reaches past its end.
  // One more step of K leaves room for that.
  packedLhs = {.rows = static_cast<int64_t>(llvm::alignTo(rows, getTileRows())),
               .depth = blockDepth + 1};
}

/// The microkernel needs the columns of `rhs` contiguous. Even if they are,
/// rows that lie far apart fall into a few sets of the cache and evict each
/// other, so a panel that is used often is worth copying.
void Blocking::chooseRhsPacking() {
  Index bytes = getPanelBytesPerStep() * blockDepth;
  // A parallel loop that allocates runs on one thread, so the heap is used only
  // where there is no choice.
  double rowStride = dims.rhs->strides[dims.k.back()].estimate();
  if (dims.rhs->strides[dims.n] != 1 ||
      (fitsStack(bytes) && getRowsPerPanel() >= minRowsToPackRhs &&
       rowStride >= minPanelsToPackRhs * widestPanel))
    packedRhs = {bytes, fitsStack(bytes)};
}

//===----------------------------------------------------------------------===//
// Remarks
//===----------------------------------------------------------------------===//

void Blocking::explainLhsPacking(const KernelExplainer &explain) const {
  if (dims.lhs->strides[dims.m[0]] != 1) {
    explain("does not pack lhs: it is not column-major");
    return;
  }
  if (!isSpecialized || dims.k.size() > 1 || dims.m.size() > 1 ||
      product(getInnerSizes()) != 1) {
    explain("does not pack lhs: it is not one large matrix");
    return;
  }
  explain("{0} lhs: a step of K moves {1} in it, and it serves {2:f1} panels; "
          "packing pays from {3} and {4:f0} panels",
          packedLhs ? "packs" : "does not pack", Bytes{getLhsStepBytes()},
          nest.loops[dims.n].size.estimate() / widestPanel,
          Bytes{minStepBytesToPackLhs}, minPanelsToPackLhs);
}

void Blocking::explainRhsPacking(const KernelExplainer &explain) const {
  if (dims.rhs->strides[dims.n] != 1) {
    explain("packs rhs: its columns are {0} elements apart",
            describeSize(dims.rhs->strides[dims.n]));
    return;
  }
  if (Index bytes = getPanelBytesPerStep() * blockDepth; !fitsStack(bytes)) {
    explain(
        "does not pack rhs: a panel of {0} bytes might not fit on the stack",
        describeSize(bytes));
    return;
  }
  explain("{0} rhs: a panel serves {1:f0} rows, and its own rows are {2:f0} "
          "elements apart; packing pays from {3:f0} rows and {4:f0} elements",
          packedRhs ? "packs" : "does not pack", getRowsPerPanel(),
          dims.rhs->strides[dims.k.back()].estimate(), minRowsToPackRhs,
          minPanelsToPackRhs * widestPanel);
}

void Blocking::explainDecisions(const KernelExplainer &explain) const {
  explain(
      "is a contraction with M = {0}, N = {1} and K = {2}: along loop {3} as "
      "N, a multiply-add costs {4:f3} vector instructions, and no other "
      "choice less",
      describeSize(nest.getTripCount(dims.m)),
      describeSize(nest.loops[dims.n].size),
      describeSize(nest.getTripCount(outerK) * nest.getTripCount(dims.k)),
      dims.n, getCostPerProduct(nest, dims, target));
  explain(
      "has a register tile of {0} x {1}: {2} of the {3} registers accumulate "
      "{4} lanes each",
      getTileRows(), getPanelWidth(), getTileRows() * panelVectors,
      target.getNumRegisters(), lanes);
  if (!isSpecialized)
    explain("shares its microkernel with other sizes: it has {0:f0} "
            "multiply-adds, and one of its own pays from {1:f0}",
            product(nest.getSizes()).estimate(), minProductsToSpecialize);
  if (nest.loops[dims.k[0]].size != blockDepth)
    explain("cuts loop {0} of K into blocks of {1}: a panel of {2} stays in "
            "the cache",
            dims.k[0], blockDepth,
            Bytes{(getPanelBytesPerStep() * blockDepth).estimate()});
  explainLhsPacking(explain);
  explainRhsPacking(explain);
  if (bufferedRows)
    explain(
        "computes {0} rows at a time in a buffer: its result is column-major",
        *bufferedRows);
}

} // namespace mlir::tad::cpu
