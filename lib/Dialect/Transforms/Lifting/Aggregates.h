// Splits LLVM's structs and arrays, as values, into their fields.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_AGGREGATES_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_AGGREGATES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

/// Inlines the calls in `function` that pass a small aggregate with a float or
/// a pointer, unless they are recursive. The callee must have one block.
void inlineCallsOnAggregates(func::FuncOp function);

/// Splits such aggregates in `function`. Its signature stays, and an op that
/// needs one whole gets it put together again.
///
///   %s = llvm.insertvalue %x, %poison[0]
///   %r = scf.for iter_args(%a = %s)   ->   scf.for iter_args(%a0 = %x, ...)
LogicalResult splitAggregates(func::FuncOp function);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_AGGREGATES_H
