// The passes that keep negations and row-sparse tensors symbolic.

#ifndef TENSORAD_KINDS_PASSES_H
#define TENSORAD_KINDS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tad {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Kinds/Passes.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_KINDS_PASSES_H
