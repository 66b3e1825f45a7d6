#include "tensorad/Pipelines/Pipelines.h"
#include "Split/Joint.h"
#include "Wrapper.h"
#include "tensorad/Kinds/Passes.h"
#include "tensorad/Levels/Passes.h"
#include "tensorad/Lowering/ToLinalg.h"

using namespace mlir;
using namespace mlir::tad;

void tad::buildAutodiffPipeline(OpPassManager &manager,
                                StrongZeros strongZeros) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createRemoveLevelsPass({strongZeros}));
  manager.addPass(createFoldNegationPass());
  manager.addPass(createGradientKindsPass());
  manager.addPass(createSimplifyPass());
}

namespace {
struct AddDerivativePass
    : PassWrapper<AddDerivativePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AddDerivativePass)

  explicit AddDerivativePass(DeriveOptions options)
      : options(std::move(options)) {}

  StringRef getArgument() const final { return "tad-add-derivative"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    // A host may have registered only the passes, which leaves out the rules.
    registerTensorAD(registry);
    getAutodiffPipeline().getDependentDialects(registry);
  }
  void runOnOperation() final {
    FailureOr<func::FuncOp> wrapper = addWrapper(getOperation(), options);
    if (failed(wrapper))
      return signalPassFailure();
    if (options.mode != DeriveMode::Split)
      return;
    OpPassManager pipeline = getAutodiffPipeline();
    if (failed(runPipeline(pipeline, getOperation())))
      return signalPassFailure();
    cutJoint(*wrapper);
  }
  OpPassManager getAutodiffPipeline() const {
    OpPassManager pipeline(ModuleOp::getOperationName());
    buildAutodiffPipeline(pipeline, options.strongZeros);
    return pipeline;
  }

  DeriveOptions options;
};
} // namespace

void tad::buildDerivePipeline(OpPassManager &manager,
                              const DeriveOptions &options) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createLowerTosaPass());
  manager.addPass(std::make_unique<AddDerivativePass>(options));
  if (options.mode != DeriveMode::Split)
    buildAutodiffPipeline(manager, options.strongZeros);
  manager.addPass(createNameProductsPass());
}

void tad::buildToLinalgPipeline(OpPassManager &manager, StrongZeros strongZeros,
                                bool forKernels) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createLowerTosaPass());
  buildAutodiffPipeline(manager, strongZeros);
  if (!forKernels)
    manager.addPass(createNameProductsPass());
  manager.addPass(createLowerToLinalgPass({strongZeros, forKernels}));
}
