#include "Steps.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUFUSEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// The blocks of straight-line code, inner ones first.
static SmallVector<Block *> getBlocks(ModuleOp module) {
  SmallVector<Block *> blocks;
  module.walk([&](Block *block) {
    if (block->getParent()->hasOneBlock() &&
        isa<func::FuncOp, scf::ForOp, scf::WhileOp, scf::IfOp,
            scf::IndexSwitchOp, scf::ExecuteRegionOp>(block->getParentOp()) &&
        !block->getParentOp()->getParentOfType<linalg::LinalgOp>())
      blocks.push_back(block);
  });
  return blocks;
}

namespace {
struct Fuse : impl::CpuFusePassBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (findUnsupportedTensor(module))
      return;
    narrowProducers(module);
    foldCheapProducers(module);
    hoistInvariants(module);
    cleanUp(module);
    absorbTransposes(module);
    for (Block *block : getBlocks(module)) {
      fuseStencils(*block);
      eraseDeadOps(*block);
      unchainSums(*block);
      sinkSmallOps(*block);
      sinkInsertions(*block);
      fuseGroups(*block);
    }
    cleanUp(module);
    for (Block *block : getBlocks(module))
      runInStrips(*block, threads, Explainer(explain));
    hoistLayouts(module);
    cleanUp(module);
    for (Block *block : getBlocks(module))
      hoistInsertions(*block);
  }
};
} // namespace

} // namespace mlir::tad::cpu
