// The entry points by which `mlir-opt` loads TensorAD.

#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

/// It brings the passes too, so that one flag is enough.
extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TensorAD", TENSORAD_VERSION,
          [](DialectRegistry *registry) {
            tad::registerTensorAD(*registry);
            tad::registerTensorADPasses();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TensorAD", TENSORAD_VERSION,
          tad::registerTensorADPasses};
}
