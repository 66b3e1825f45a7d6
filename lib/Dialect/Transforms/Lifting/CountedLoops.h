// Finds the `scf.while` loops whose trips can be counted before they start.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_COUNTEDLOOPS_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_COUNTEDLOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Replaces `loop` with an `scf.for`, if its first region only compares a
/// counter with a bound and passes on its arguments, or is all of its body and
/// ends with such a test.
void convertToCountedLoop(RewriterBase &rewriter, scf::WhileOp loop);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_COUNTEDLOOPS_H
