// Workarounds for the lowerings of `memref`, and of the tensor ops that
// bufferize to it.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.
//
// A function that takes a rewriter expects it to stand at the op, and leaves
// alone an op that the bug does not affect.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_MEMREF_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_MEMREF_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// Makes a reshape to dynamic sizes a `linalg.generic`.
void gatherDynamicReshape(RewriterBase &rewriter, tensor::ReshapeOp op);

/// Makes an expansion a `tensor.reshape` if its type does not imply its sizes.
void convertDynamicExpandToReshape(RewriterBase &rewriter,
                                   tensor::ExpandShapeOp op);

/// Makes each `dense_resource` an ordinary constant, unless upstream can lower
/// it. Reports a resource whose data is missing or of the wrong size.
LogicalResult inlineUnsupportedResources(ModuleOp module);

/// A pattern that makes a copy of strided memrefs a nest of loops.
LogicalResult expandStridedCopy(memref::CopyOp copy, PatternRewriter &rewriter);

/// Rewrites as a `reinterpret_cast` each subview that drops some dimensions of
/// size 1 and keeps others.
void expandAmbiguousSubviews(ModuleOp module);

/// Rewrites every subview, expansion and collapse as a `reinterpret_cast`.
void expandViews(ModuleOp module);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_MEMREF_H
