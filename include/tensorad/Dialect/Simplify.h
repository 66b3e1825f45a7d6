// Clean-up that is safe on the IR that this project handles.

#ifndef TENSORAD_DIALECT_SIMPLIFY_H
#define TENSORAD_DIALECT_SIMPLIFY_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// Canonicalizes the regions of `root`, merges common subexpressions, traces
/// `tensor.dim` to its origin, and removes what is dead, values that a loop
/// carries in vain included. Use it in place of upstream's canonicalizer, which
/// folds some integer ops on dynamic tensors to invalid constants.
void simplify(Operation *root);

/// Merges common subexpressions alone, and says whether there were any.
bool mergeDuplicates(Operation *root);

/// Erases the ops in `block`, and in their regions, that nothing uses.
void eraseDeadOps(Block &block);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_SIMPLIFY_H
