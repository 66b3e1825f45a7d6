// Workarounds for One-Shot Bufferize.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.
//
// A function that takes a rewriter expects it to stand at the op, and leaves
// alone an op that the bug does not affect.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_BUFFERIZATION_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_BUFFERIZATION_H

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// If `op` ends a loop's body or a function, copies each operand that may share
/// a buffer with another.
void copyAliasedYields(RewriterBase &rewriter, Operation *op);

/// Copies the destination of an op that writes only a part of it.
void copyPartlyWrittenInits(RewriterBase &rewriter, linalg::GenericOp op);
void copyPartlyWrittenBase(vector::TransferWriteOp op);

/// Copies a slice whose stride may be 0.
void copyZeroStrideSlice(RewriterBase &rewriter, tensor::ExtractSliceOp op);

/// Copies the tensor that `op` loads from an `ml_program.global`, or stores.
void copyGlobalValue(RewriterBase &rewriter, Operation *op);

/// Makes a switch that gives tensors a chain of `scf.if`.
void lowerTensorSwitchToIf(RewriterBase &rewriter, scf::IndexSwitchOp op);

/// Gives each tensor that `op` carries the same position in both regions.
void alignCarriedTensors(RewriterBase &rewriter, scf::WhileOp op);

/// Leads the two edges of `op` to different blocks.
void splitSharedSuccessor(RewriterBase &rewriter, cf::CondBranchOp op);

/// After bufferization, casts what `op` yields to the types of its results.
void castYieldsToResultTypes(scf::IfOp op);

/// If `op`, which bufferization made, takes a view with gaps for a contiguous
/// buffer, makes it a copy.
void copyViewWithGaps(memref::CastOp op);

/// Whether `op` is a loop or a branch on tensors that cannot be bufferized
/// until it is written with `scf.for` and `scf.if`.
bool isUnbufferizableControlFlow(Operation *op);

/// If `op` gives the bits of a tensor another element type, makes it a
/// `linalg.generic`.
void expandTensorBitcast(RewriterBase &rewriter, Operation *op);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_BUFFERIZATION_H
