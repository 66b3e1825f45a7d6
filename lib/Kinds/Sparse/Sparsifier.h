// The rewrites that keep a value row-sparse. A sparse value is a chain of row
// updates (see SparseRows.h). Each rewrite takes an op whose operands are such
// chains and makes its result one too, so no analysis state is needed. Most
// leave the op that they replace for the pass to clean up at its end.

#ifndef TENSORAD_LIB_KINDS_SPARSE_SPARSIFIER_H
#define TENSORAD_LIB_KINDS_SPARSE_SPARSIFIER_H

#include "tensorad/Dialect/SparseRows.h"
#include "tensorad/Dialect/Utils/ErasureListener.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {

/// The work that a sparse rewrite does at run time.
enum class SparseWork : uint8_t {
  /// One pass over the values of the updates.
  Map,
  /// Sorting their ids to coalesce them, or copying them all to a tape.
  SortOrTape
};

/// Whether `work` on `updates`, which are made `repeats` times, costs less than
/// a dense pass over `table`. Dynamic sizes count in favour of the sparse form.
bool isSparseProfitable(SparseWork work, ArrayRef<RowUpdate> updates,
                        Value table, int64_t repeats = 1);

/// Whether the ids of `update` select slices of the table. False for an update
/// of one element in each row, as in the gradient of `logits[i, labels[i]]`.
bool isRowwise(const RowUpdate &update);

/// A sparse value whose ids are ascending and distinct.
struct CoalescedRows {
  Value ids, values;
};

/// The update that has a row of `values` for each of `ids`, along `axis`.
RowUpdate getCoalescedUpdate(Value ids, Value values, int64_t axis);

/// Rewrites arithmetic and gathers.
class Sparsifier : private ErasureListener {
public:
  explicit Sparsifier(MLIRContext *context) : rewriter(context, this) {}

  /// Every op must be erased through this, to keep the caches valid.
  RewriterBase &getRewriter() { return rewriter; }

  // Each returns whether it changed the IR. With `isRequired`, a
  // `tad.unpack_rows` needs the result sparse, so profitability is not checked.

  /// For a result of an elementwise or `linalg` op with a sparse operand.
  bool rewriteArithmetic(OpResult result, bool isRequired);
  /// For a gather from a sparse value: reads the coalesced rows instead.
  bool gatherFromCoalescedRows(GatherOp op, bool isRequired);
  /// For a gather from a dense value that is computed from a sparse one:
  /// computes only the gathered rows.
  bool gatherBeforeComputing(GatherOp op);

private:
  struct TermMatch;
  void forgetValue(Value value) override;
  CoalescedRows coalesce(Value sparse);
  Value mapEachUpdate(const TermMatch &match);
  Value mapCoalescedRows(const TermMatch &match);

  IRRewriter rewriter;
  /// The coalesced form of each sparse value that has needed one.
  DenseMap<Value, CoalescedRows> coalesced;
  /// Tensors of ids that have no repeats and no negative ones.
  DenseSet<Value> distinctIds;
};

/// Inlines the calls that a sparse table may pass through.
void inlineCallsOnTables(ModuleOp module);

/// Makes an addition to a slice of whole rows an update of those rows.
bool rewriteSliceUpdate(RewriterBase &rewriter, tensor::InsertSliceOp op,
                        bool isRequired);

// Each moves the row updates that compute an op's results out of its regions,
// to after the op. If it returns true, it has replaced the op. Either way it
// may erase dead ops in the regions.
bool sinkFromLoop(RewriterBase &rewriter, Operation *loop, bool isRequired);
bool sinkFromBranches(RewriterBase &rewriter, Operation *op, bool isRequired);

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_SPARSIFIER_H
