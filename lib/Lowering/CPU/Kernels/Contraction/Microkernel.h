// The innermost part of every contraction: a tile of sums held in registers.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_MICROKERNEL_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_MICROKERNEL_H

#include "Lowering/CPU/Kernels/KernelGenerator.h"

namespace mlir::tad::cpu {

/// What the code of a microkernel depends on.
struct Tile {
  int64_t rows;
  int64_t vectors;
  int64_t lanes;
  /// Whether the last vector may be partly outside the output.
  bool isMasked;
  bool isNegated;
  /// Whether constant sizes and strides are built in. Otherwise they are
  /// arguments, so that all small contractions share a few microkernels.
  bool isSpecialized;
  /// Whether `lhs` holds whole tiles, each with its rows adjacent. Its stride
  /// is then that of a tile, divided by the rows.
  bool isPacked;
};

/// One of the loops that a contraction sums over.
struct Sum {
  Index size, lhsStride, rhsStride;
};

/// One of the inner loops that are flattened into the rows.
struct Digit {
  int64_t size;
  Index lhsStride;
};

/// `out[r, c] += lhs[r, k...] * rhs[k..., c]`, for as many columns as fit in a
/// tile. The stride of `lhs` is along rows, the others' along columns.
struct Panel {
  Address lhs, rhs, out;
  Index rows, columns, outRowStride;
  SmallVector<Sum> sums;
  /// Unless `accumulates` is true, the sums start from `initial`.
  Value accumulates, initial;
  /// If there are digits, innermost first, `lhs` is read at row `firstRow + r`,
  /// and its own stride is that of the loop around them.
  SmallVector<Digit, 2> digits = {};
  Index firstRow = 0;

  /// `count` of the rows, from `first` on.
  Panel sliceRows(const Index &first, const Index &count) const;
};

/// Calls the microkernel for `tile`. The columns of `rhs` must be contiguous.
void multiply(Emitter &b, KernelGenerator &kernels, const Tile &tile,
              Panel panel);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_MICROKERNEL_H
