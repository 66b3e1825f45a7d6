// Moves ops down a block. On tensors any order gives the same values, but the
// order decides what can fuse.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_MOTION_SINKING_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_MOTION_SINKING_H

#include "mlir/IR/Operation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::tad::cpu {

/// Moves `op` to just before the first op of its block that uses it, or that
/// holds a use of it. Returns whether that is another place.
inline bool sinkToFirstUser(Operation *op) {
  assert(isMemoryEffectFree(op) && "an effect has to keep its place");
  Block &block = *op->getBlock();
  Operation *first = block.getTerminator();
  for (Operation *user : op->getUsers()) {
    user = block.findAncestorOpInBlock(*user);
    if (user && user->isBeforeInBlock(first))
      first = user;
  }
  if (op->getNextNode() == first)
    return false;
  op->moveBefore(first);
  return true;
}

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_MOTION_SINKING_H
