// Row-sparse values. In the IR one is a chain of `tad.scatter_add`, each with
// one tensor of indices, that starts from zeros or from `tad.sparse_rows`.

#ifndef TENSORAD_DIALECT_SPARSEROWS_H
#define TENSORAD_DIALECT_SPARSEROWS_H

#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// The operands and attributes of one `tad.scatter_add` of such a chain.
struct RowUpdate {
  Value values, ids;
  SmallVector<int64_t> coordinates, indexDims;

  /// The dimension of the table that the ids index.
  int64_t getAxis() const {
    return llvm::find(coordinates, kIndexed) - coordinates.begin();
  }
  /// Whether each row of the values is as large as a row of `table`.
  bool hasWholeRowsOf(Value table) const;
};

/// A tensor, as `base` with each of `updates` added to it.
struct RowSum {
  /// Null for zeros.
  Value base;
  SmallVector<RowUpdate, 1> updates;
};

/// Follows the chain that ends in `value`, as far as `accepts` its ops.
RowSum matchRowSum(Value value, function_ref<bool(Operation *)> accepts = {});

/// The updates of `value`, if it is zero but for them and all have one axis.
std::optional<SmallVector<RowUpdate, 1>> matchSparse(Value value);

/// The updates of the source of `op`, if it is sparse along the op's axis.
std::optional<SmallVector<RowUpdate, 1>> matchSparse(UnpackRowsOp op);

Value createRowSum(OpBuilder &builder, Location loc, Value base,
                   ArrayRef<RowUpdate> updates);

/// Where each of `ids` is among `rows`, which ascend, or -1.
Value createRowSearch(OpBuilder &builder, Location loc, Value rows, Value ids);

/// `tensor`, of integers or indices, with elements of type `element`.
Value createIndexCast(OpBuilder &builder, Location loc, Value tensor,
                      Type element);

/// The ids of `op` as indices, after asserting that each is a row of its table.
Value createCheckedIds(OpBuilder &builder, EmbeddingOp op);

/// What `op` would read from `table` at `ids`, with zeros for negative ones.
Value createLookup(OpBuilder &builder, EmbeddingOp op, Value table, Value ids);

// Each replaces the op, at which the rewriter must stand.

/// With a scatter into zeros.
LogicalResult decompose(RewriterBase &rewriter, SparseRowsOp op);
/// With every row of its source.
void unpackEveryRow(RewriterBase &rewriter, UnpackRowsOp op);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_SPARSEROWS_H
