// `--tad-cpu-fuse`: the order in which the passes of fusion run.

#include "FusionPass.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUFUSEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {
namespace {

struct Fuse : impl::CpuFusePassBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    OpPassManager pipeline(ModuleOp::getOperationName());
    auto add = [&](std::unique_ptr<Pass> pass) {
      // Passes.td gives each of them this base class.
      static_cast<FusionPass &>(*pass).leaveVerificationToParent();
      pipeline.addPass(std::move(pass));
    };

    // Remove work, and the ops that stand between producers and consumers.
    add(createCpuBubbleUpSlicesPass({explain}));
    add(createCpuRematerializePass({explain}));
    // Those two make new ops, such as scalars that are computed from splats,
    // and some are invariant in a loop.
    add(createCpuHoistInvariantsPass({explain}));
    // The next passes count users, so the dead ones have to go.
    add(createCpuCleanUpPass());
    add(createCpuFoldTransposesPass({explain}));
    add(createCpuFuseStencilsPass({explain}));

    // A generic fuses no further down than its first user, so first put off
    // the users that can wait.
    add(createCpuSplitAccumulatorsPass({explain}));
    add(createCpuSinkSmallOpsPass({explain}));
    add(createCpuSinkInsertSlicesPass({explain}));
    add(createCpuFuseGenericsPass({explain}));
    add(createCpuCleanUpPass());

    // What could not share a loop nest may still share a loop over tiles.
    add(createCpuTileAndFusePass({threads, explain}));
    add(createCpuHoistTransposesPass({explain}));
    add(createCpuCleanUpPass());

    // Nothing else will fuse, so order the ops for bufferization.
    add(createCpuHoistInsertSlicesPass({explain}));

    if (failed(runPipeline(pipeline, getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::tad::cpu
