// What the two libraries of the C API share.

#ifndef TENSORAD_LIB_CAPI_DERIVE_H
#define TENSORAD_LIB_CAPI_DERIVE_H

#include "tensorad/Pipelines/Derive.h"

namespace mlir::tad {

/// Parses the options of `--tad-derive` for a function that the host has
/// already chosen. A mistake is a diagnostic at `function`.
FailureOr<DeriveOptions> parseDeriveOptionsFor(FunctionOpInterface function,
                                               StringRef text);

} // namespace mlir::tad

#endif // TENSORAD_LIB_CAPI_DERIVE_H
