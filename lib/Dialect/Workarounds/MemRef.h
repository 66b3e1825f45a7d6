// Views and copies of buffers that upstream cannot lower.

#ifndef TENSORAD_LIB_LOWERING_REFERENCE_VIEWS_H
#define TENSORAD_LIB_LOWERING_REFERENCE_VIEWS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Upstream copies strided memrefs with a function of its test library.
LogicalResult expandStridedCopy(memref::CopyOp copy, PatternRewriter &rewriter);

/// Rewrites the subviews that drop some dimensions of size 1 and keep others.
/// Upstream guesses which from their strides, and crashes where it cannot.
void expandAmbiguousSubviews(ModuleOp module);

/// Rewrites every subview, expansion and collapse as a `reinterpret_cast`.
/// Upstream gets the last two wrong for some run-time sizes.
void expandViews(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_REFERENCE_VIEWS_H
