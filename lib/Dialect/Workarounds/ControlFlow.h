// Workarounds for the canonicalization and the lowerings of `scf`.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.
//
// A function that takes a rewriter expects it to stand at the op, and leaves
// alone an op that the bug does not affect.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_CONTROLFLOW_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_CONTROLFLOW_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// Makes any loop an `scf.while`.
void convertForToWhile(RewriterBase &rewriter, scf::ForOp op);

/// Makes a loop an `scf.while` if a tensor that it carries may change shape.
void convertShapeChangingForToWhile(RewriterBase &rewriter, scf::ForOp op);

/// Makes a loop count in 64 bits if its induction variable could wrap.
void widenInductionVariable(RewriterBase &rewriter, scf::ForOp op);

/// Numbers the cases from 0, and keeps the key at most their count.
void renumberSwitchCases(RewriterBase &rewriter, scf::IndexSwitchOp op);

/// Whether `--convert-scf-to-openmp` is right for the reductions of `op`.
bool canLowerToOpenMP(scf::ParallelOp op);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_CONTROLFLOW_H
