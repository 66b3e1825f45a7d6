// The passes that lift buffers to values.

#ifndef TENSORAD_DIALECT_TRANSFORMS_BUFFERS_PASSES_H
#define TENSORAD_DIALECT_TRANSFORMS_BUFFERS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tad {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Dialect/Transforms/Buffers/Passes.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_TRANSFORMS_BUFFERS_PASSES_H
