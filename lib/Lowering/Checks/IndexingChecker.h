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
  void checkIndexing(linalg::LinalgOp op);

private:
  struct Use;
  void checkAtCorners(const Use &use, ArrayRef<Value> counts, Value isEmpty);
  void checkAtEachPoint(const Use &use, ArrayRef<Value> counts, Value isEmpty);
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_CHECKS_INDEXINGCHECKER_H
