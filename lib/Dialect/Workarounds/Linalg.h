// Workarounds for the transformations of `linalg`.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.
//
// A function that takes a rewriter expects it to stand at the op, and leaves
// alone an op that the bug does not affect.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_LINALG_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_LINALG_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// If `op` reads its one input backwards, makes it use `tensor.extract`.
void gatherReversedInput(RewriterBase &rewriter, linalg::GenericOp op);

/// If upstream would take `op` for a plain product of matrices and it is none,
/// makes it subtract the negation of its terms.
void hideFalseMatmul(RewriterBase &rewriter, linalg::GenericOp op);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_LINALG_H
