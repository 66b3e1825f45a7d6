// The innermost part of a contraction, which keeps a tile of the result in
// vector registers for the whole of the reduction.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_MICROKERNEL_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_MICROKERNEL_H

#include "Lowering/CPU/Kernels/KernelGenerator.h"

namespace mlir::tad::cpu {

/// The variant of a microkernel. It has `rows` x `vectors` accumulators, each a
/// vector of `lanes` columns.
struct RegisterTile {
  int64_t rows;
  int64_t vectors;
  int64_t lanes;
  /// Whether the last vector of a row may reach past the last column.
  bool isMasked;
  /// Whether the products are subtracted.
  bool isNegated;
  /// Whether constant sizes and strides are constants in the code. Otherwise
  /// they are arguments, so that all small contractions share a few
  /// microkernels.
  bool isSpecialized;
  /// Whether `lhs` is a sequence of column-major tiles. The tile that starts
  /// with row r is then at r times the stride of `lhs`.
  bool isLhsPacked;
};

/// One of the K loops.
struct ReductionLoop {
  Index size, lhsStride, rhsStride;
};

/// An inner M loop that has been collapsed with the loops around it.
struct CollapsedLoop {
  int64_t size;
  Index lhsStride;
};

/// A part of a contraction: `out[r, c] += lhs[r, k...] * rhs[k..., c]`.
struct Matmul {
  /// The stride of `lhs` is from row to row, and those of `rhs` and `out` are
  /// from column to column.
  Address lhs, rhs, out;
  Index rows, columns, outRowStride;
  /// The outermost first.
  SmallVector<ReductionLoop> reductions;
  /// An `i1`. If it is false, `out` is not read, and every sum starts from the
  /// scalar `initial`.
  Value accumulates, initial;
  /// If M is several loops, these are all but the outermost, the innermost
  /// first. Row r of `lhs` is then found by delinearizing `firstRow + r`, and
  /// `lhs.stride` is that of the outermost loop.
  SmallVector<CollapsedLoop, 2> collapsed = {};
  Index firstRow = 0;

  Matmul sliceRows(const Index &first, const Index &count) const;
  Matmul sliceColumns(const Index &first, const Index &count) const;
};

/// Calls the microkernel for `tile`, which loops over all rows of `panel`. The
/// columns must fit in one tile, and be contiguous in `rhs`.
void callMicrokernel(Emitter &b, KernelGenerator &kernels,
                     const RegisterTile &tile, Matmul panel);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_MICROKERNEL_H
