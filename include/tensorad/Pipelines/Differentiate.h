// Derivatives for a host compiler that does not want to run a pass manager.

#ifndef TENSORAD_PIPELINES_DIFFERENTIATE_H
#define TENSORAD_PIPELINES_DIFFERENTIATE_H

#include "tensorad/Pipelines/Derive.h"

namespace mlir::tad {

/// Adds a derivative of `function` to its module, with any private functions
/// that this needs, and returns it. Nothing else in the module changes. On
/// failure there is a diagnostic, and nothing is added. `options.function` is
/// ignored.
///
/// The derivative may be differentiated in turn, so it keeps some `tad` ops.
///
/// This registers TensorAD with the context, which a running pass must not do:
/// its `getDependentDialects` has to call `registerTensorAD`.
///
/// For `DeriveMode::Split` it adds both functions, and returns the forward one.
FailureOr<func::FuncOp> differentiate(func::FuncOp function,
                                      const DeriveOptions &options = {});

/// The same for a function of any dialect, in any symbol table. The derivative
/// is an op of the same kind, or a `func.func` if that kind cannot have its
/// signature.
FailureOr<FunctionOpInterface> differentiate(FunctionOpInterface function,
                                             const DeriveOptions &options = {});

/// The two halves of reverse mode.
struct SplitPair {
  /// Takes the original's arguments. Gives its results, then the residuals.
  func::FuncOp forward;
  /// Takes the residuals, which it leaves as they are, then a cotangent for
  /// each float result. Gives a gradient for each of `wrt`.
  func::FuncOp backward;
  size_t numResiduals = 0;
};

/// `differentiate` with `DeriveMode::Split`, whatever `options.mode` is. Both
/// are `func.func`s, whatever `function` is.
FailureOr<SplitPair> differentiateSplit(FunctionOpInterface function,
                                        const DeriveOptions &options = {});

/// Does what `--tad-to-linalg` does: leaves no `tad` op in `module`. The ops of
/// a host's own dialects stay. On failure the module may be partly lowered.
LogicalResult lowerToLinalg(ModuleOp module,
                            StrongZeros strongZeros = StrongZeros::On);

} // namespace mlir::tad

#endif // TENSORAD_PIPELINES_DIFFERENTIATE_H
