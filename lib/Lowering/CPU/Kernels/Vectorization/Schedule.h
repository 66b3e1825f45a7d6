// The cost decisions of the general kernel: which loop is vectorized, how wide,
// and in which order the loops run. Nothing here emits IR.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_SCHEDULE_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_SCHEDULE_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "Lowering/CPU/Target.h"

#include <optional>

namespace mlir::tad::cpu {

struct Schedule {
  /// The vectorized loop, numbered in the new order. Without one, the code is
  /// scalar.
  std::optional<unsigned> vectorLoop;
  /// The lanes of each vector, a power of two. A vector of several registers
  /// interleaves the loop, since LLVM splits each op into independent ones.
  int64_t width = 1;
  /// Whether every step is masked, in place of unmasked steps and a masked
  /// tail. LLVM calls this tail folding.
  bool foldsTail = false;
  /// How many partial results the innermost loop updates in turn, where that is
  /// a reduction and the vectors are too short to hide its latency.
  int64_t partials = 1;
};

/// Chooses a schedule, and permutes the loops of `nest` to its order. Remarks
/// go to `loc`.
Schedule chooseSchedule(LoopNest &nest, const Target &target, Location loc);

/// How many iterations of `nest` fill one register, for the widest of its
/// results and the floats in its body.
int64_t getLanes(const LoopNest &nest, const Target &target);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_SCHEDULE_H
