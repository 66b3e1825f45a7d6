// The pass that turns loop nests into `linalg` ops.

#ifndef TENSORAD_DIALECT_TRANSFORMS_RAISING_PASSES_H
#define TENSORAD_DIALECT_TRANSFORMS_RAISING_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tad {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Dialect/Transforms/Raising/Passes.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_TRANSFORMS_RAISING_PASSES_H
