#ifndef TENSORAD_LIB_DIALECT_WORKAROUNDS_REDUCINGSLICES_H
#define TENSORAD_LIB_DIALECT_WORKAROUNDS_REDUCINGSLICES_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Folds constants and casts into slices that drop dimensions, ahead of
/// upstream's patterns. Those guess anew which dimensions are dropped, and may
/// move a size to another one.
void addReducingSliceFolds(RewritePatternSet &patterns);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_WORKAROUNDS_REDUCINGSLICES_H
