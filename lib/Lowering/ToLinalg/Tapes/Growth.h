// Making room on a tape.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_TAPES_GROWTH_H
#define TENSORAD_LIB_LOWERING_TOLINALG_TAPES_GROWTH_H

#include "tensorad/Dialect/Ops.h"

namespace mlir::tad {

/// The least sizes of a tape that the value of `op` fits in.
SmallVector<OpFoldResult> getNeededSizes(OpBuilder &builder, RecordOp op);

/// `size` if that is `least` or more, and else at least twice as much.
Value createGrownSize(OpBuilder &builder, Location loc, Value size,
                      Value least);

/// A tensor of `sizes` with `tape` in its leading corner. The rest is zero if
/// `isReturned`, since a caller must not see uninitialized memory.
Value createLargerTape(OpBuilder &builder, Location loc, Value tape,
                       ArrayRef<OpFoldResult> sizes, bool isReturned);

/// Returns the tape of `op`, copied into a larger tensor if the value does not
/// fit. Each size that is too small at least doubles, so the copies take
/// amortized constant time for each element.
Value growTape(OpBuilder &builder, RecordOp op);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_TAPES_GROWTH_H
