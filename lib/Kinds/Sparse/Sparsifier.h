// The rewrites that keep a value row-sparse. Each takes an op whose operands
// are chains of row updates, and makes its result one in turn, so the IR is all
// the state there is. What they replace is left for the final clean-up.

#ifndef TENSORAD_LIB_KINDS_SPARSE_SPARSIFIER_H
#define TENSORAD_LIB_KINDS_SPARSE_SPARSIFIER_H

#include "tensorad/Dialect/SparseRows.h"
#include "tensorad/Dialect/Utils/ErasureListener.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {

/// What it takes to keep updates sparse.
enum class Work : uint8_t {
  /// A pass over their values.
  Map,
  /// A sort of their ids, or a copy of them all.
  Collect
};

/// Whether that is less than a pass over `table`, as far as types tell, if the
/// updates are made `repeats` times.
bool pays(Work work, ArrayRef<RowUpdate> updates, Value table,
          int64_t repeats = 1);

/// Whether `update` is of rows, and not of one element in each row.
bool isOfRows(const RowUpdate &update);

/// A sparse value with each of its rows once.
struct MergedRows {
  Value ids, values;
};

/// The update that has a row of `values` for each of `ids`, along `axis`.
RowUpdate getMergedUpdate(Value ids, Value values, int64_t axis);

/// Rewrites arithmetic and gathers.
class Sparsifier : private ErasureListener {
public:
  explicit Sparsifier(MLIRContext *context) : rewriter(context, this) {}

  /// Every op must be erased through this, to keep the caches valid.
  RewriterBase &getRewriter() { return rewriter; }

  /// With `isRequired`, the rewrite is made even where it does not pay.
  bool rewriteKernel(OpResult result, bool isRequired);
  /// For a gather of a sparse value, which it changes in place.
  bool gatherFromMergedRows(GatherOp op, bool isRequired);
  /// For a gather of a dense value that is computed from a sparse one.
  bool gatherBeforeComputing(GatherOp op);

private:
  struct Plan;
  void forgetValue(Value value) override;
  MergedRows merge(Value sparse);
  Value mapEachUpdate(const Plan &plan);
  Value mapMergedRows(const Plan &plan);

  IRRewriter rewriter;
  DenseMap<Value, MergedRows> merged;
  /// Tensors of ids that have no repeats and no negative ones.
  DenseSet<Value> distinctIds;
};

/// Inlines the calls that a sparse table may pass through.
void inlineCallsOnTables(ModuleOp module);

/// Makes an addition to a slice of whole rows an update of those rows.
bool rewriteSliceUpdate(RewriterBase &rewriter, tensor::InsertSliceOp op,
                        bool isRequired);

// Each moves the updates that `op` makes to its results behind it. It replaces
// `op` unless it returns false, and may erase dead ops in it.
bool hoistFromLoop(RewriterBase &rewriter, Operation *loop, bool isRequired);
bool hoistFromBranches(RewriterBase &rewriter, Operation *op, bool isRequired);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_SPARSIFIER_H
