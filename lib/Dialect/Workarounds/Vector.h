// Workarounds for the lowerings of `vector`.
// Each definition describes its bug, and
// names its reproducer in test/Dialect/Workarounds.

#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_VECTOR_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_VECTOR_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad::workarounds {

/// Makes each `vector.mask` an operand of the access under it, or applies it to
/// the input of the reduction.
void expandVectorMasks(ModuleOp module);

/// `input`, with the identity of `kind` in the lanes that `mask` turns off.
Value maskWithIdentity(ImplicitLocOpBuilder &b, Value input, Value mask,
                       vector::CombiningKind kind);

/// Unrolls transfers into rows or elements. These patterns must run before
/// upstream's.
void populateTransferUnrollingPatterns(RewritePatternSet &patterns);

/// Expands the other ops that upstream lowers wrongly, or not at all. These
/// patterns must run before upstream's.
void populateVectorExpansionPatterns(RewritePatternSet &patterns);

} // namespace mlir::tad::workarounds

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_VECTOR_H
