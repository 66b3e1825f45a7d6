// The cost decisions of a contraction: its register tile, its cache blocks, and
// which operands are packed. Nothing here emits IR.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_BLOCKING_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_BLOCKING_H

#include "Dimensions.h"
#include "Lowering/CPU/Kernels/Remarks.h"
#include "Microkernel.h"

namespace mlir::tad::cpu {

/// How a contraction is divided, in the terms of BLIS. A *panel* is as many
/// columns as a register tile has (NR). A *block* is a range of K (KC) or of M
/// (MC). To *pack* an operand is to copy it into a contiguous buffer, in the
/// order in which the microkernel reads it.
class Blocking {
public:
  Blocking(const LoopNest &nest, ContractionDims inferred,
           const Target &target);

  /// The tile for a panel that is `vectors` wide.
  RegisterTile getTile(int64_t vectors, bool isMasked) const;
  int64_t getTileRows() const { return getTile(panelVectors, false).rows; }
  int64_t getPanelWidth() const { return panelVectors * lanes; }

  /// The sizes of the loops that are none of M, N and K. The outer ones index
  /// `rhs`, as a batch does. The inner ones do not, so they share a panel.
  /// Every other loop has the size one.
  Indices getOuterSizes() const { return getOtherSizes(/*indexRhs=*/true); }
  Indices getInnerSizes() const { return getOtherSizes(/*indexRhs=*/false); }

  /// Emits a remark for each decision.
  void explainDecisions(const KernelExplainer &explain) const;

  /// As inferred, but M has several loops only if collapsing them pays, and K
  /// lacks `outerK`.
  ContractionDims dims;
  /// Loops of K of which one iteration is too deep for a block, as an image is
  /// in the gradient of a filter. They count as outer loops.
  SmallVector<unsigned, 1> outerK;
  /// The lanes of a vector, which is narrower than a register if N is short.
  int64_t lanes;
  int64_t panelVectors;
  /// See `RegisterTile::isSpecialized`.
  bool isSpecialized;
  /// The iterations of the outermost K loop in one block.
  int64_t blockDepth = 0;

  /// A block of `lhs` is packed as a sequence of column-major tiles.
  struct PackedLhs {
    int64_t rows, depth;
  };
  std::optional<PackedLhs> packedLhs;

  /// A panel of `rhs` is packed row-major.
  struct PackedRhs {
    Index bytes;
    bool isOnStack;
  };
  std::optional<PackedRhs> packedRhs;

  /// If `out` is column-major, this many of its rows at a time are computed in
  /// a row-major buffer and then transposed, which is far cheaper than
  /// scattering each vector.
  std::optional<int64_t> bufferedRows;

private:
  /// A number of rows for the register tile, and the time, in vector
  /// instructions, that all tiles of a panel then take for one step of K.
  struct TileRows {
    int64_t rows;
    double time;
  };

  TileRows chooseTileRows(ArrayRef<unsigned> m, int64_t vectors) const;
  void fitPanelToColumns();
  bool shouldCollapseM() const;
  bool shouldPackLhs() const;
  void chooseBlockDepth();
  void chooseLhsPacking();
  void chooseRhsPacking();
  void explainLhsPacking(const KernelExplainer &explain) const;
  void explainRhsPacking(const KernelExplainer &explain) const;

  Indices getOtherSizes(bool indexRhs) const;
  bool isOutColumnMajor() const;
  /// The bytes of a panel of `rhs` for one iteration of the outermost K loop.
  Index getPanelBytesPerStep() const;
  /// How far a step of the innermost K loop moves in `lhs`.
  double getLhsStepBytes() const;
  /// How many rows are multiplied with each panel of `rhs`.
  double getRowsPerPanel() const;

  const LoopNest &nest;
  const Target &target;
  int64_t elementBytes;
  /// The columns of the widest panel that the target has registers for.
  double widestPanel;
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_BLOCKING_H
