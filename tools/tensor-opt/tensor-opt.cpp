// `mlir-opt`, with the `tad` dialect and its passes.

#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::tad::registerTensorAD(registry);
  mlir::registerAllPasses();
  mlir::tad::registerTensorADPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Automatic differentiation for MLIR\n", registry));
}
