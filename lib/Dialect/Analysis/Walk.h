// Searches of nested ops.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_WALK_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_WALK_H

#include "mlir/IR/Operation.h"

namespace mlir::tad {

/// Whether `test` holds for `root` or for an op in it. Outer ops come first.
inline bool anyNested(Operation *root, function_ref<bool(Operation *)> test) {
  auto visit = [&](Operation *op) { return WalkResult(failure(test(op))); };
  return root->walk<WalkOrder::PreOrder>(visit).wasInterrupted();
}

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_WALK_H
