// What affine expressions divide by.

#ifndef TENSORAD_DIALECT_ANALYSIS_DIVISORS_H
#define TENSORAD_DIALECT_ANALYSIS_DIVISORS_H

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tad {

/// The divisor of each `mod`, `floordiv` and `ceildiv` in `exprs`, inner ones
/// first.
SmallVector<AffineExpr> getDivisors(ArrayRef<AffineExpr> exprs);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_ANALYSIS_DIVISORS_H
