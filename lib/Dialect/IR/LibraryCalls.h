// The attributes of functions that the CPU back end calls without seeing into
// them: external functions, and those that it leaves to the `-O0` lowering.

#ifndef TENSORAD_LIB_DIALECT_IR_LIBRARYCALLS_H
#define TENSORAD_LIB_DIALECT_IR_LIBRARYCALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>

namespace mlir::tad {

/// `{tad.destination = n}` makes a tensor argument the destination of result
/// `n`, as `outs` is for a `linalg` op. The result has the argument's sizes and
/// starts with its elements. On buffers, the function updates the argument in
/// place and does not return that result:
///
///   @f(tensor<?xf32> {tad.destination = 0}) -> (tensor<?xf32>, i32)
///
/// becomes
///
///   @f(memref<?xf32>) -> i32
constexpr StringLiteral kDestinationAttrName = "tad.destination";

/// A unit attribute of a function that is to be lowered as at `-O0`, although
/// the rest of its module takes the tuned path.
constexpr StringLiteral kFallbackAttrName = "tad.fallback";

/// `{tad.forwards_to = @f}` makes a declaration a stand-in for `@f`, with the
/// types of the other side of bufferization. It lets a function that is already
/// on buffers and one that is still on tensors call each other.
constexpr StringLiteral kForwardsToAttrName = "tad.forwards_to";

/// The result of `function` whose destination is `argument`, if there is one.
std::optional<unsigned> getTiedResult(func::FuncOp function, unsigned argument);

/// The results of `function` that have a destination.
llvm::BitVector getTiedResults(func::FuncOp function);

/// Verifies the `tad.destination` attribute of `argument`.
LogicalResult verifyDestination(Operation *op, unsigned argument);

/// Verifies a `tad.fallback` or `tad.forwards_to` attribute.
LogicalResult verifyLibraryAttribute(Operation *op, NamedAttribute attribute);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_IR_LIBRARYCALLS_H
