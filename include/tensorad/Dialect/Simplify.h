// Clean-up that is safe on the IR that this project handles.

#ifndef TENSORAD_DIALECT_SIMPLIFY_H
#define TENSORAD_DIALECT_SIMPLIFY_H

#include "mlir/IR/Operation.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Canonicalizes the regions of `root`, merges common subexpressions, traces
/// `tensor.dim` to its origin, and removes what is dead, values that a loop
/// carries in vain included. Use it in place of upstream's canonicalizer: of
/// upstream's rewrites it runs only those of ChosenRewrites.h.
void simplify(Operation *root);
/// With `explain`, each of upstream's rewrites leaves a remark.
void simplify(Operation *root, bool explain);

/// Rewrites the ops in `root` that upstream's builders and CSE would mishandle.
/// `simplify` starts with this.
void shieldFromUpstream(Operation *root);

/// Merges common subexpressions alone, and says whether there were any.
bool mergeDuplicates(Operation *root);

/// Erases the ops in `block`, and in their regions, that nothing uses.
void eraseDeadOps(Block &block);
/// The same, through `rewriter`, whose listener hears of each.
void eraseDeadOps(RewriterBase &rewriter, Block &block);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_SIMPLIFY_H
