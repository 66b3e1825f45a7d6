// TensorAD for hosts that use MLIR's C API. Errors are reported as diagnostics
// of the context.

#ifndef TENSORAD_C_TENSORAD_H
#define TENSORAD_C_TENSORAD_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The `tad` dialect. Its handle also registers the rules of upstream's ops.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tad, tad);

/// Registers every pass and pipeline, for `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirTadRegisterPasses(void);

/// Adds a derivative of a function, of any dialect, to its symbol table, which
/// owns it, and returns it. `options` are those of `--tad-derive` but for
/// `function`, as in "mode=grad wrt=0,2". On failure, returns null and leaves
/// the module as it was. For `mode=split` it adds both functions, and returns
/// the forward one.
MLIR_CAPI_EXPORTED MlirOperation mlirTadDifferentiate(MlirOperation function,
                                                      MlirStringRef options);

/// The two halves of reverse mode.
// NOLINTNEXTLINE(modernize-use-using)
typedef struct MlirTadSplitPair {
  /// Takes the original's arguments. Gives its results, then the residuals.
  MlirOperation forward;
  /// Takes the residuals, which it leaves as they are, then a cotangent for
  /// each float result. Gives a gradient for each of `wrt`.
  MlirOperation backward;
  intptr_t numResiduals;
} MlirTadSplitPair;

/// `mlirTadDifferentiate` for `mode=split`, which `options` may leave out. On
/// failure both functions are null.
MLIR_CAPI_EXPORTED MlirTadSplitPair
mlirTadDifferentiateSplit(MlirOperation function, MlirStringRef options);

/// Does what `--tad-to-linalg` does: leaves no `tad` op in `module`.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTadLowerToLinalg(MlirModule module);

#ifdef __cplusplus
}
#endif

#endif // TENSORAD_C_TENSORAD_H
