// What the rewrites share that sink row updates out of loops and branches.

#ifndef TENSORAD_LIB_KINDS_SPARSE_SINKING_H
#define TENSORAD_LIB_KINDS_SPARSE_SINKING_H

#include "tensorad/Dialect/SparseRows.h"

namespace mlir::tad {

/// Whether the `updates` that compute `result` can be sunk, and some user of
/// `result` could exploit its sparsity.
bool shouldSink(ArrayRef<RowUpdate> updates, Value result, bool isRequired);

/// Replaces `op` with one that has its regions and `more` results, and sets
/// the insertion point after that.
Operation *appendResults(RewriterBase &rewriter, Operation *op, TypeRange more);
void appendOperands(Operation *op, ValueRange more);

/// Sizes for the values of `update` that can be used outside its region: from
/// their type, or else from `table`. A size that neither gives is a dynamic 1.
SmallVector<OpFoldResult> getOuterSizes(OpBuilder &builder,
                                        const RowUpdate &update, Value table);

/// The sizes of the ids of `update`, given those of its values.
SmallVector<OpFoldResult> getIdSizes(const RowUpdate &update,
                                     ArrayRef<OpFoldResult> sizes);

/// The ids of `update`, cast to be static exactly where `sizes`, those of its
/// values, are.
Value castIds(OpBuilder &builder, const RowUpdate &update,
              ArrayRef<OpFoldResult> sizes);

/// Adds `updates` to `base`, or to zeros if that is null, and replaces the uses
/// of `result` with the sum.
void replaceWithUpdates(RewriterBase &rewriter, Value result, Value base,
                        ArrayRef<RowUpdate> updates);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_SINKING_H
