// Recognizes a loop nest as a matrix product:
// out[m, n] += lhs[m, k] * rhs[k, n].

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_DIMENSIONS_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_DIMENSIONS_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "Lowering/CPU/Target.h"

#include <optional>

namespace mlir::tad::cpu {

/// The M, N and K loops of a contraction, like `linalg::ContractionDimensions`.
/// They are found from strides, not from indexing maps, so a convolution is a
/// contraction too: its pixels are M, its filters N, and its window and input
/// channels K. Any other loop, such as a batch, runs around the microkernel.
struct ContractionDims {
  /// The microkernel broadcasts elements of `lhs` and loads vectors of `rhs`.
  /// Either input of the nest may be either of them.
  const Access *lhs, *rhs, *out;
  /// The rows: loops that index `lhs` and `out`, but not `rhs`. Where there are
  /// several, `out` is evenly spaced across them, so that they can be collapsed
  /// into one. The innermost comes first.
  SmallVector<unsigned, 3> m;
  /// The columns: a loop that indexes `rhs` and `out`, but not `lhs`.
  unsigned n;
  /// The reduction: all loops that do not index `out`, the outermost first.
  SmallVector<unsigned> k;
  /// Whether the products are subtracted from `out`.
  bool isNegated;
};

/// Returns the dimensions with the lowest `getCostPerProduct`, or nothing if
/// `nest` is not a contraction of `f32` or `f64`. They point into `nest`.
std::optional<ContractionDims> inferContractionDims(const LoopNest &nest,
                                                    const Target &target);

/// Estimates the time of one scalar multiply-add, in vector instructions. The
/// least possible is one over the number of lanes.
double getCostPerProduct(const LoopNest &nest, const ContractionDims &dims,
                         const Target &target);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_DIMENSIONS_H
