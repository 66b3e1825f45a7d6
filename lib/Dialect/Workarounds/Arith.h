// Workarounds for the lowerings of `arith`, `index`, `math`, `complex` and
// affine expressions.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.
//
// A function that takes a rewriter expects it to stand at the op, and leaves
// alone an op that the bug does not affect.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_ARITH_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_ARITH_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// Computes the rounding mode of `op` with ops that round to the nearest.
void expandRoundingMode(RewriterBase &rewriter, arith::TruncFOp op);

/// Reports an op, other than a truncation, that does not round to the nearest.
LogicalResult refuseRoundedArithmetic(ModuleOp module);

/// Rewrites each `ceildiv` of an affine op so that its lowering cannot
/// overflow.
void splitCeilDivs(ModuleOp module);

/// Expands the ops that upstream lowers wrongly, or not for every type. These
/// patterns must run before upstream's.
void populateArithExpansionPatterns(RewritePatternSet &patterns);

/// Replaces `op` by a `vector.bitcast`.
void expandComplexBitcast(complex::BitcastOp op);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_ARITH_H
