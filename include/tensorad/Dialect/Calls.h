// Properties of an op that depend on the ops in its regions and its callees.

#ifndef TENSORAD_DIALECT_CALLS_H
#define TENSORAD_DIALECT_CALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tad {

func::FuncOp lookUpFunction(Operation *from, FlatSymbolRefAttr name);

/// Whether `predicate` holds for `root`, for an op in it, or for an op in a
/// function that it calls, however indirectly.
bool anyReachableOp(Operation *root, function_ref<bool(Operation *)> predicate);

bool isRecursive(func::FuncOp function);

/// Whether `op` may be recomputed: running it again with the same operands has
/// no side effect and gives the same results. An assertion may be repeated.
bool isRepeatable(Operation *op);

/// Whether `op` divides integers by something that may make it trap.
bool mayTrapOnDivisor(Operation *op);

/// Whether `op` may be executed speculatively. Unlike upstream's `isPure`, this
/// is false for a remainder whose divisor may be 0, which traps.
bool isHarmless(Operation *op);

/// Copies `block` with these arguments, and returns its terminator's operands.
/// `copies` may have replacements for what the block uses from outside.
SmallVector<Value> inlineBlock(OpBuilder &builder, Block &block,
                               ValueRange arguments, IRMapping copies = {});

/// Copies the single block of `function`, and returns what it returns.
SmallVector<Value> inlineBody(OpBuilder &builder, func::FuncOp function,
                              ValueRange arguments);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_CALLS_H
