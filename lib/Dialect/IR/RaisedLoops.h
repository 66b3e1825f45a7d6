// The unit attributes that `--tad-raise-loops` leaves for later passes.

#ifndef TENSORAD_LIB_DIALECT_IR_RAISEDLOOPS_H
#define TENSORAD_LIB_DIALECT_IR_RAISEDLOOPS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tad {

/// On the op that combines the terms of a reduction. It is differentiated as in
/// a loop: a tie is shared two values at a time, and zero wins in a product.
constexpr llvm::StringLiteral kFromLoopAttrName = "tad.from_loop";

/// On the condition of an `scf.if` whose first region has kernels, for long
/// loops, and whose second has the same loops as they were.
constexpr llvm::StringLiteral kLongLoopsAttrName = "tad.long_loops";

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_IR_RAISEDLOOPS_H
