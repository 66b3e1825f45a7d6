// Which operand and which loops of a contraction become the rows and columns of
// its tiles.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_DIMENSIONS_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_DIMENSIONS_H

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Kernels/LoopNest.h"

namespace mlir::tad::cpu {

struct Roles {
  const Access *lhs, *rhs;
  /// Loops that only `lhs` depends on, and that together walk the output
  /// evenly, as those over an image's pixels do. The innermost comes first.
  SmallVector<unsigned, 3> rows;
  /// A loop that only `rhs` depends on.
  unsigned column;
};

/// The roles that should run fastest, if the nest is a contraction at all.
std::optional<Roles> chooseRoles(const LoopNest &nest, MultiplyAdd body,
                                 int64_t lanes);

/// The iterations of `loops`, together.
Index countIterations(const LoopNest &nest, ArrayRef<unsigned> loops);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_CONTRACTION_DIMENSIONS_H
