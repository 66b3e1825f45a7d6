#ifndef TENSORAD_LIB_PIPELINES_UPSTREAM_H
#define TENSORAD_LIB_PIPELINES_UPSTREAM_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::tad {

/// Registers the dialects that derivatives are written in, and the external
/// models that the passes need. A host seldom registers all of MLIR, and an
/// MLIR without assertions does not say that a model is missing.
void registerUpstream(DialectRegistry &registry);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_UPSTREAM_H
