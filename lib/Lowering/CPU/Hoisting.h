// Loop-invariant code motion, with the caller's own test of what is safe.

#ifndef TENSORAD_LIB_LOWERING_CPU_HOISTING_H
#define TENSORAD_LIB_LOWERING_CPU_HOISTING_H

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::tad::cpu {

/// Moves the invariant ops that `mayMove` accepts out of `loop`.
inline void hoistIf(LoopLikeOpInterface loop,
                    function_ref<bool(Operation *)> mayMove) {
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [&](Operation *op, Region *) { return mayMove(op); },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_HOISTING_H
