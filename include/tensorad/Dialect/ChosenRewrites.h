// The canonicalizations and folds of upstream that this project runs.

#ifndef TENSORAD_DIALECT_CHOSENREWRITES_H
#define TENSORAD_DIALECT_CHOSENREWRITES_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Adds the chosen rewrites, folds among them, as patterns. Their driver must
/// not fold by itself. With `explain`, each leaves a remark that names it.
void addChosenRewrites(RewritePatternSet &patterns, bool explain = false);

/// Whether the fold of `op` is chosen, and is sound for it.
bool mayFold(Operation *op);

/// The name of each, such as "scf.if CombineIfs" or "arith.addi fold".
SmallVector<std::string> getChosenRewriteNames();

/// Reports at `loc` each name that matches no pattern of this MLIR, or several.
/// `addChosenRewrites` passes over the former. Only the dialects that the
/// context has registered are checked.
LogicalResult verifyChosenRewrites(Location loc);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_CHOSENREWRITES_H
