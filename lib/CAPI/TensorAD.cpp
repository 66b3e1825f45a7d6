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

FailureOr<DeriveOptions> tad::parseDeriveOptionsFor(func::FuncOp function,
                                                    StringRef text) {
  llvm::Expected<DeriveOptions> options = parseDeriveOptions(text);
  if (!options)
    return emitError(function.getLoc(), toString(options.takeError()));
  if (!options->function.empty() && options->function != function.getSymName())
    return emitError(function.getLoc(), "function=")
           << options->function << " does not name @" << function.getSymName();
  options->function = function.getSymName();
  return *options;
}

static FailureOr<func::FuncOp> differentiateOp(Operation *op, StringRef text) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function)
    return op->emitOpError("cannot be differentiated: it is not a func.func");
  FailureOr<DeriveOptions> options = parseDeriveOptionsFor(function, text);
  if (failed(options))
    return failure();
  return differentiate(function, *options);
}

MlirOperation mlirTadDifferentiate(MlirOperation function,
                                   MlirStringRef options) {
  if (mlirOperationIsNull(function))
    return function;
  return wrap(differentiateOp(unwrap(function), unwrap(options))
                  .value_or(nullptr)
                  .getOperation());
}

MlirLogicalResult mlirTadLowerToLinalg(MlirModule module) {
  return wrap(mlirModuleIsNull(module) ? failure()
                                       : lowerToLinalg(unwrap(module)));
}
