#include "tensorad/Pipelines/Derive.h"

using namespace mlir;

FailureOr<func::FuncOp> tad::addDerivative(ModuleOp module,
                                           const DeriveOptions &) {
  return emitError(module.getLoc(), "derivatives are not supported yet");
}
