// Chooses how a nest is vectorized.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_SCHEDULE_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_SCHEDULE_H

#include "Lowering/CPU/Kernels/LoopNest.h"
#include "Lowering/CPU/Target.h"

namespace mlir::tad::cpu {

struct Schedule {
  /// The loop whose iterations become lanes, if any does.
  std::optional<unsigned> vectorLoop;
  /// How many become lanes at once. Where that is several registers' worth,
  /// LLVM splits each operation into independent chains.
  int64_t width = 1;
  /// Whether one masked copy of the body serves for all steps.
  bool masksEveryStep = false;
};

/// Puts the loops of `nest` in the order in which they are to run.
Schedule schedule(LoopNest &nest, const Target &target);

/// How many iterations of `nest` fill one register.
int64_t getLanes(const LoopNest &nest, const Target &target);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_VECTORIZATION_SCHEDULE_H
