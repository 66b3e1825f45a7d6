// Rewrites that keep valid IR clear of what upstream's passes mishandle. Each
// leaves alone an op that it is not for.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_UPSTREAMLIMITS_H
#define TENSORAD_LIB_LOWERING_TOLINALG_UPSTREAMLIMITS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Lowers what `for-kernels` leaves, and makes the rewrites that only
/// upstream's bufferization and tiling need.
void finishForUpstream(ModuleOp module);

/// Turns an `scf.for` in which a shape changes into an `scf.while`. Upstream's
/// canonicalizer would give every trip the shape that the loop starts with.
LogicalResult protectChangingShapes(RewriterBase &rewriter, Operation *op);

/// Counts in 64 bits. In upstream's lowering, a narrow counter wraps around if
/// its last step passes the largest value of its type.
LogicalResult widenCounter(RewriterBase &rewriter, Operation *op);

/// Numbers the cases of an `scf.index_switch` from 0, and keeps its key among
/// those numbers. Upstream's lowering compares only their low 32 bits.
LogicalResult renumberCases(RewriterBase &rewriter, Operation *op);

/// Makes an `scf.index_switch` of tensors a chain of `scf.if`. Upstream's
/// bufferization misses what its results alias, and overwrites live tensors.
LogicalResult switchByBranches(RewriterBase &rewriter, Operation *op);

/// Leads the two edges of a `cf.cond_br` to different blocks. Upstream's
/// deallocation adds the arguments of a shared one twice.
LogicalResult separateSuccessors(RewriterBase &rewriter, Operation *op);

/// Upstream's bufferization takes an `outs` that the body does not read to be
/// overwritten whole, and so may lose the elements that are not.
LogicalResult copyPartlyWrittenOuts(RewriterBase &rewriter, Operation *op);

/// Copies a slice whose stride may be 0. Upstream's bufferization would write
/// to it in place, where all its elements are one.
LogicalResult copyRepeatingSlices(RewriterBase &rewriter, Operation *op);

/// Copies what a loop yields, or a callee returns, in two places. Upstream's
/// bufferization takes each to have a buffer of its own, and writes to it.
LogicalResult separateYields(RewriterBase &rewriter, Operation *op);

/// Upstream's bufferization does not know that an `ml_program.global_store`
/// reads its operand, nor that it overwrites what was loaded before.
LogicalResult copyMutableGlobals(RewriterBase &rewriter, Operation *op);

/// Makes a `dense_resource` an ordinary constant, unless it has several plain
/// numbers of whole bytes. Upstream's lowering crashes on one of a single
/// element, and refuses the others. Fails if a resource lacks its data.
LogicalResult inlineOddResources(RewriterBase &rewriter, Operation *op);

/// Writes out the rounding mode of an `arith.truncf`. To LLVM it is only a
/// promise about the mode that the processor is in.
LogicalResult roundExplicitly(RewriterBase &rewriter, Operation *op);

/// Makes a `tensor.reshape` to dynamic sizes a map, since upstream's usual
/// conversion to LLVM leaves it behind.
LogicalResult gatherDynamicReshape(RewriterBase &rewriter, Operation *op);

/// Upstream's lowering crashes on splitting a dimension into two dynamic ones,
/// and refuses a static size that is given as a value.
LogicalResult avoidDynamicSplits(RewriterBase &rewriter, Operation *op);

/// Writes a cast that gives the same bits another element type as a map.
/// Compilers with unsigned types emit these, and upstream cannot bufferize
/// them.
LogicalResult expandBitcast(RewriterBase &rewriter, Operation *op);

/// Makes a map that reads its input backwards use `tensor.extract`. Tiling
/// assumes that every index grows with its loops.
LogicalResult gatherReversals(RewriterBase &rewriter, Operation *op);

/// Gives each user a `tensor.empty` of its own. Upstream's bufferization takes
/// very long to find out that it need not share one.
LogicalResult unshareEmpties(RewriterBase &rewriter, Operation *op);

/// Makes a `linalg.generic` that computes indices store them as `i64`, if its
/// `tensor.empty` is its own and the function keeps the result to itself.
LogicalResult storeIndicesAsIntegers(RewriterBase &rewriter, Operation *op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_UPSTREAMLIMITS_H
