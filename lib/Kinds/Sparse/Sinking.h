// What loops and branches share when their row updates move behind them.

#ifndef TENSORAD_LIB_KINDS_SPARSE_SINKING_H
#define TENSORAD_LIB_KINDS_SPARSE_SINKING_H

#include "tensorad/Dialect/SparseRows.h"

namespace mlir::tad {

/// Whether the `updates` that make `result` can move, and a user would gain.
bool shouldHoist(ArrayRef<RowUpdate> updates, Value result, bool isRequired);

/// Replaces `op` with one that has its regions and `more` results, and leaves
/// the rewriter behind that.
Operation *appendResults(RewriterBase &rewriter, Operation *op, TypeRange more);
void appendOperands(Operation *op, ValueRange more);

/// Sizes for the values of `update` that are known outside its region: those of
/// their type or of `table`, and otherwise a dynamic one.
SmallVector<OpFoldResult> getOuterSizes(OpBuilder &builder,
                                        const RowUpdate &update, Value table);

/// The sizes of the ids of `update`, given those of its values.
SmallVector<OpFoldResult> getIdSizes(const RowUpdate &update,
                                     ArrayRef<OpFoldResult> sizes);

/// The ids of `update`, static just where the `sizes` of its values are.
Value castIds(OpBuilder &builder, const RowUpdate &update,
              ArrayRef<OpFoldResult> sizes);

/// Makes `updates` to `base`, or to zeros if that is null, and gives the sum to
/// the users of `result`.
void updateBehind(RewriterBase &rewriter, Value result, Value base,
                  ArrayRef<RowUpdate> updates);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_SINKING_H
