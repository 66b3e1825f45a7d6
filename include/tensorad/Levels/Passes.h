// The passes that remove levels.

#ifndef TENSORAD_LEVELS_PASSES_H
#define TENSORAD_LEVELS_PASSES_H

#include "tensorad/Dialect/StrongZeros.h"

#include "mlir/Pass/Pass.h"

namespace mlir::tad {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Levels/Passes.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_LEVELS_PASSES_H
