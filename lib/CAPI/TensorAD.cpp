#include "tensorad-c/TensorAD.h"
#include "Derive.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Pipelines/Differentiate.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;
using namespace mlir::tad;

// MLIR's macro for this would leave out the rules.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
MlirDialectHandle mlirGetDialectHandle__tad__() {
  static MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) { registerTensorAD(*unwrap(registry)); },
      [](MlirContext context) {
        registerTensorAD(*unwrap(context));
        return wrap(unwrap(context)->getOrLoadDialect<TadDialect>());
      },
      [] { return wrap(TadDialect::getDialectNamespace()); }};
  return {&hooks};
}

void mlirTadRegisterPasses() { registerTensorADPasses(); }

FailureOr<DeriveOptions>
tad::parseDeriveOptionsFor(FunctionOpInterface function, StringRef text) {
  llvm::Expected<DeriveOptions> options = parseDeriveOptions(text);
  if (!options)
    return emitError(function.getLoc(), toString(options.takeError()));
  if (!options->function.empty() && options->function != function.getName())
    return emitError(function.getLoc(), "function=")
           << options->function << " does not name @" << function.getName();
  return *options;
}

static FailureOr<DeriveOptions> checkRequest(MlirOperation function,
                                             StringRef text) {
  if (mlirOperationIsNull(function))
    return failure();
  Operation *op = unwrap(function);
  if (!isa<FunctionOpInterface>(op))
    return op->emitOpError("cannot be differentiated: it is not a function");
  return parseDeriveOptionsFor(cast<FunctionOpInterface>(op), text);
}

MlirOperation mlirTadDifferentiate(MlirOperation function,
                                   MlirStringRef options) {
  FailureOr<DeriveOptions> parsed = checkRequest(function, unwrap(options));
  if (failed(parsed))
    return {nullptr};
  return wrap(
      differentiate(cast<FunctionOpInterface>(unwrap(function)), *parsed)
          .value_or(nullptr)
          .getOperation());
}

MlirTadSplitPair mlirTadDifferentiateSplit(MlirOperation function,
                                           MlirStringRef options) {
  FailureOr<DeriveOptions> parsed = checkRequest(function, unwrap(options));
  if (failed(parsed))
    return {};
  auto primal = cast<FunctionOpInterface>(unwrap(function));
  if (parsed->mode != DeriveMode::Split && unwrap(options).contains("mode=")) {
    emitError(primal.getLoc(), "only mode=split gives a pair");
    return {};
  }
  FailureOr<SplitPair> pair = differentiateSplit(primal, *parsed);
  if (failed(pair))
    return {};
  return {wrap(pair->forward.getOperation()),
          wrap(pair->backward.getOperation()),
          static_cast<intptr_t>(pair->numResiduals)};
}

MlirLogicalResult mlirTadLowerToLinalg(MlirModule module) {
  return wrap(mlirModuleIsNull(module) ? failure()
                                       : lowerToLinalg(unwrap(module)));
}
