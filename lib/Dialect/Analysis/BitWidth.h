// The width of a scalar type, `index` included.

#ifndef TENSORAD_LIB_DIALECT_ANALYSIS_BITWIDTH_H
#define TENSORAD_LIB_DIALECT_ANALYSIS_BITWIDTH_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tad {

/// The bits of an integer, a float or an `index`, which has 64 on every target.
inline unsigned getStorageBitWidth(Type type) {
  assert(type.isIntOrIndexOrFloat() && "expected a scalar type");
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_ANALYSIS_BITWIDTH_H
