// Groups the level ops of a function into transformations, and checks them.

#ifndef TENSORAD_LIB_LEVELS_FINDLEVELS_H
#define TENSORAD_LIB_LEVELS_FINDLEVELS_H

#include "tensorad/Levels/Path.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

/// The levels of `function`, without their exits, in the order of removal: the
/// highest first and, among equals, the most deeply nested.
SmallVector<Level> findLevels(func::FuncOp function);

/// The exits of the number and kind of `level` that no nested level claims.
SmallVector<Operation *> findExits(const Level &level);

/// Reports the first way in which the levels of `function` are misused.
LogicalResult checkLevels(func::FuncOp function);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LEVELS_FINDLEVELS_H
