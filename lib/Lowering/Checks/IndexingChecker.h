// What the indexing maps of a `linalg` op need of its operands' sizes.

#ifndef TENSORAD_LIB_LOWERING_CHECKS_INDEXINGCHECKER_H
#define TENSORAD_LIB_LOWERING_CHECKS_INDEXINGCHECKER_H

#include "CheckBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad {

class IndexingChecker : public CheckBuilder {
public:
  using CheckBuilder::CheckBuilder;

protected:
  /// Requires the operands to agree on each trip count, and each index that is
  /// not a plain loop to stay within its dimension.
  void checkIndexing(linalg::LinalgOp op);

private:
  void checkAtCorners(IndexedDim dim, ArrayRef<int64_t> coefficients,
                      ArrayRef<Value> tripCounts, Value isEmpty);
  void checkAtEachPoint(IndexedDim dim, ArrayRef<Value> tripCounts,
                        Value isEmpty);
  void checkAtPoint(IndexedDim dim, ValueRange point, Value isEmpty);
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_CHECKS_INDEXINGCHECKER_H
