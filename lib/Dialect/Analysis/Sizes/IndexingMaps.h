// How the loops of a structured op index its operands.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_INDEXINGMAPS_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_INDEXINGMAPS_H

#include "SymbolicExpr.h"

namespace mlir::tad {

/// A dimension of an operand, and the result of its indexing map for it.
struct IndexedDim {
  Value getTensor() const { return operand->get(); }
  SymbolicExpr getSize() const {
    return SymbolicExpr::getSize(getTensor(), dim);
  }
  /// The loop, if the index is nothing more. Its trip count is then the size of
  /// the dimension.
  std::optional<unsigned> getLoop() const;

  OpOperand *operand;
  int64_t dim;
  AffineExpr index;
};

/// The dimensions of each operand of `op`, in order. `op` is a `linalg` op, or
/// an elementwise op, which indexes each of its tensors by the identity.
SmallVector<IndexedDim, 8> getIndexedDims(Operation *op);

/// Those dimensions whose size is the trip count of `loop`.
SmallVector<IndexedDim, 8> getDimsOfLoop(Operation *op, unsigned loop);

/// `index` modulo 2^64, as a linear expression whose variables are loops. Fails
/// if it divides or has symbols.
std::optional<SymbolicExpr> evaluateIndex(AffineExpr index);

/// The coefficient of each of `numLoops` loops in `index`, and then the
/// constant term, all modulo 2^64. Fails if `index` divides.
std::optional<SmallVector<int64_t>> getLinearForm(AffineExpr index,
                                                  unsigned numLoops);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_SIZES_INDEXINGMAPS_H
