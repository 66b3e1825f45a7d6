// Running examples one after another, where they cannot run at once.

#ifndef TENSORAD_LIB_LEVELS_BATCHLOOP_H
#define TENSORAD_LIB_LEVELS_BATCHLOOP_H

#include "tensorad/Levels/Path.h"

namespace mlir::tad {

/// Whether `op`, or an op in it, may reach a global by its name.
bool touchesGlobal(Operation *op);

/// Whether `op`, or an op in it, may use memory for which it takes no handle.
bool touchesSharedMemory(Operation *op);

/// A loop that stacks what `body` gives for each index below `size`.
SmallVector<Value>
createBatchLoop(OpBuilder &builder, Location loc, OpFoldResult size,
                TypeRange exampleTypes,
                function_ref<SmallVector<Value>(OpBuilder &, Value)> body);

/// Row `index` of `rows`, as a value of type `example`.
Value readExample(OpBuilder &builder, Location loc, Value rows, Value index,
                  Type example);

/// Replaces a batch level by loops. `rowsOf` gives what each entry takes, with
/// its axis first.
LogicalResult runLevelInLoop(const Level &level, OpFoldResult size,
                             function_ref<Value(Operation *)> rowsOf);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LEVELS_BATCHLOOP_H
