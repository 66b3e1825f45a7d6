#include "Upstream.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Buffers/Passes.h"
#include "tensorad/Dialect/Transforms/Lifting.h"
#include "tensorad/Kinds/Passes.h"
#include "tensorad/Kinds/SignRules.h"
#include "tensorad/Levels/Passes.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/BackEnd.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Rules/RuleSet.h"

#include "mlir/Pass/PassRegistry.h"

#include <mutex>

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
  registerUpstream(registry);
  registerRules(registry);
  registerSignRules(registry);
}

void tad::registerTensorAD(MLIRContext &context) {
  DialectRegistry registry;
  registerTensorAD(registry);
  context.appendDialectRegistry(registry);
}

static void registerPassesOnce() {
  registerBuffersPasses();
  registerLevelsPasses();
  registerKindsPasses();
  registerLiftingPasses();
  registerToLinalgPasses();
  registerBackEndPipelines();

  registerPassPipeline(
      "tad-derive",
      "Add a derivative of a function: \"function=f mode=grad|value_and_grad|"
      "jvp|vjp|jacobian|hessian|vmap|split wrt=0,2 sparse=0 shadows=true "
      "complex=true name=g\"",
      [](OpPassManager &manager, StringRef text,
         function_ref<LogicalResult(const Twine &)> reportError) {
        llvm::Expected<DeriveOptions> options = parseDeriveOptions(text);
        if (!options)
          return reportError("--tad-derive: " + toString(options.takeError()));
        // The passes would be nested in it, where they find no module.
        if (manager.getOpName() == func::FuncOp::getOperationName())
          return reportError(
              "--tad-derive: it adds a function, so it must run on a module");
        buildDerivePipeline(manager, *options);
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)>) {});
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

void tad::registerTensorADPasses() {
  static std::once_flag once;
  std::call_once(once, registerPassesOnce);
}
