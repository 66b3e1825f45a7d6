// A device's `index` need not be as wide as its host's, so compilers such as
// IREE refuse tensors of them between kernels.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_INDEXTENSORS_H
#define TENSORAD_LIB_LOWERING_TOLINALG_INDEXTENSORS_H

#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Makes an op that computes indices store them as `i64`, if its `tensor.empty`
/// has no other user and the result is only read element by element.
void storeIndicesAsIntegers(RewriterBase &rewriter, linalg::GenericOp generic);

/// The same for a tape of indices, such as the positions in a ragged nest, if
/// it is only written and read element by element.
void recordIndicesAsIntegers(RewriterBase &rewriter, TapeOp op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_INDEXTENSORS_H
