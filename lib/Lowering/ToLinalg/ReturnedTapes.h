// A tape that a function returns, as a residual, is seen whole by its caller.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_RETURNEDTAPES_H
#define TENSORAD_LIB_LOWERING_TOLINALG_RETURNEDTAPES_H

#include "mlir/IR/Value.h"

namespace mlir::tad {

/// Whether the entries of `tape` that were never written may be among the
/// elements of a result of its function.
bool mayBeReturned(Value tape);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_RETURNEDTAPES_H
