#include "tensorad/Pipelines/Pipelines.h"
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
  }
  void runOnOperation() final {
    if (failed(addDerivative(getOperation(), options)))
      signalPassFailure();
  }

  DeriveOptions options;
};
} // namespace

void tad::buildDerivePipeline(OpPassManager &manager,
                              const DeriveOptions &options) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createLowerTosaPass());
  manager.addPass(std::make_unique<AddDerivativePass>(options));
  buildAutodiffPipeline(manager, options.strongZeros);
}

void tad::buildToLinalgPipeline(OpPassManager &manager, StrongZeros strongZeros,
                                bool forKernels) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createLowerTosaPass());
  buildAutodiffPipeline(manager, strongZeros);
  manager.addPass(createLowerToLinalgPass({strongZeros, forKernels}));
}
