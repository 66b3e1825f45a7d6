#include "tensorad/Dialect/Ops.h"
#include "tensorad/Kinds/Passes.h"
#include "tensorad/Kinds/SignRules.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/BackEnd.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
struct StrongZerosOptions : PassPipelineOptions<StrongZerosOptions> {
  Option<StrongZeros> strongZeros{
      *this, "strong-zeros",
      llvm::cl::desc("What the chain rule makes of zero times a non-finite"),
      llvm::cl::init(StrongZeros::On), strongZerosValues()};
};
} // namespace

void tad::registerTensorAD(DialectRegistry &registry) {
  registry.insert<TadDialect>();
  registerSignRules(registry);
}

void tad::registerTensorADPasses() {
  registerKindsPasses();
  registerToLinalgPasses();
  registerBackEndPipelines();

  PassPipelineRegistration<StrongZerosOptions>(
      "tad-autodiff", "Check and remove every level, fold kinds and clean up",
      [](OpPassManager &manager, const StrongZerosOptions &options) {
        buildAutodiffPipeline(manager, options.strongZeros);
      });
  PassPipelineRegistration<StrongZerosOptions>(
      "tad-to-linalg", "Leave only upstream ops on tensors",
      [](OpPassManager &manager, const StrongZerosOptions &options) {
        buildToLinalgPipeline(manager, options.strongZeros);
      });
}
