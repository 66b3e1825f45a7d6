// The functions that add a derivative without a pass manager.

#include "tensorad/Pipelines/Differentiate.h"
#include "Derivation.h"
#include "tensorad/Pipelines/Pipelines.h"

using namespace mlir;
using namespace mlir::tad;

/// The first function that `derivation` adds.
template <typename Function>
static FailureOr<Function> getFirst(const Derivation &derivation) {
  FailureOr<Derivation::Result> added = derivation.run();
  if (failed(added))
    return failure();
  return cast<Function>(added->functions.front().getOperation());
}

FailureOr<func::FuncOp> tad::addDerivative(FunctionOpInterface function,
                                           const DeriveOptions &options) {
  if (options.mode == DeriveMode::Split)
    registerTensorAD(*function.getContext());
  return getFirst<func::FuncOp>({function, options, /*keepsLevels=*/true});
}

FailureOr<func::FuncOp> tad::addDerivative(ModuleOp module,
                                           const DeriveOptions &options) {
  FailureOr<FunctionOpInterface> primal = findEntry(module, options.function);
  if (failed(primal))
    return failure();
  return addDerivative(*primal, options);
}

FailureOr<func::FuncOp> tad::differentiate(func::FuncOp function,
                                           const DeriveOptions &options) {
  registerTensorAD(*function.getContext());
  return getFirst<func::FuncOp>({function, options});
}

FailureOr<FunctionOpInterface>
tad::differentiate(FunctionOpInterface function, const DeriveOptions &options) {
  registerTensorAD(*function.getContext());
  return getFirst<FunctionOpInterface>(
      {.primal = function, .options = options, .isLikePrimal = true});
}

FailureOr<SplitPair> tad::differentiateSplit(FunctionOpInterface function,
                                             const DeriveOptions &options) {
  registerTensorAD(*function.getContext());
  DeriveOptions split = options;
  split.mode = DeriveMode::Split;
  FailureOr<Derivation::Result> added = Derivation{function, split}.run();
  if (failed(added))
    return failure();
  return SplitPair{cast<func::FuncOp>(*added->functions.front()),
                   cast<func::FuncOp>(*added->functions.back()),
                   added->numResiduals};
}

LogicalResult tad::lowerToLinalg(ModuleOp module, StrongZeros strongZeros) {
  registerTensorAD(*module.getContext());
  PassManager manager(module.getContext());
  buildToLinalgPipeline(manager, strongZeros);
  return manager.run(module);
}
