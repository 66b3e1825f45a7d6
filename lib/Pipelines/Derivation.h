// The one way in which a derivative is added, for the pass and for the API.

#ifndef TENSORAD_LIB_PIPELINES_DERIVATION_H
#define TENSORAD_LIB_PIPELINES_DERIVATION_H

#include "tensorad/Pipelines/Derive.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::tad {

/// The passes work on whole modules, so a derivative is made in a scratch
/// module that holds copies of what it uses.
struct Derivation {
  FunctionOpInterface primal;
  const DeriveOptions &options;
  /// Whether to leave the derivative as a call between level ops.
  bool keepsLevels = false;
  /// Whether to add ops of the kind of `primal`, and not `func.func`s.
  bool isLikePrimal = false;
  /// The module of a running pass, whose functions all lose their levels too.
  ModuleOp module = nullptr;
  /// How that pass runs a pipeline, so that its instrumentation sees each step.
  function_ref<LogicalResult(OpPassManager &, Operation *)> runNested = nullptr;

  struct Result {
    /// The derivative, or the two functions of a split pair.
    SmallVector<FunctionOpInterface> functions;
    size_t numResiduals = 0;
  };
  /// A failure changes nothing.
  FailureOr<Result> run() const;
};

/// The passes that turn a call between level ops into the derivative.
OpPassManager getDerivationPipeline(const DeriveOptions &options);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_DERIVATION_H
