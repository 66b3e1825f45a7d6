// `--tad-cpu-hoist-invariants`: loop-invariant code motion for tensors.
//
//   scf.for ... {
//     %e = linalg.generic ins(%x) { math.exp }
//     ...
//
// becomes
//
//   %e = linalg.generic ins(%x) { math.exp }
//   scf.for ... {
//     ...
//
// Upstream's pass hoists every pure op, and calls an access to a tensor pure.
// But an index may be in bounds only because the loop runs, or because a check
// ahead of it in the loop has passed.
//
// Reproducer: ControlFlow/speculation.mlir

#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Lowering/CPU/Fusion/Steps.h"
#include "Lowering/CPU/Hoisting.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUHOISTINVARIANTSPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether `root`, or an op in it, accesses a tensor at computed indices.
static bool mayAccessOutOfBounds(Operation *root) {
  auto check = [](Operation *op) {
    auto extract = dyn_cast<tensor::ExtractOp>(op);
    return WalkResult(failure(
        extract
            ? !extract.getIndices().empty()
            : isa<tensor::ExtractSliceOp, tensor::InsertOp,
                  tensor::InsertSliceOp, tensor::GatherOp, tensor::ScatterOp,
                  GatherOp, ScatterAddOp, EmbeddingOp>(op)));
  };
  return root->walk(check).wasInterrupted();
}

static void hoistInvariants(LoopLikeOpInterface loop, Explainer explain) {
  std::optional<APInt> tripCount = loop.getStaticTripCount();
  bool alwaysRuns = tripCount && !tripCount->isZero();
  bool hasChecks = false;
  loop->walk([&](cf::AssertOp) { hasChecks = true; });
  auto canHoist = [&](Operation *op) {
    // This is a lowered `tad.checkpoint`, which saves memory only if it is
    // computed where it stands.
    if (isa<scf::ExecuteRegionOp>(op))
      return false;
    // The loop runs at least once, so the op would have run anyway.
    if (alwaysRuns && !hasChecks)
      return isPure(op);
    // A check may be all that makes the dynamic sizes of its operands agree.
    bool needsChecks = hasChecks && !isa<tensor::DimOp>(op) &&
                       llvm::any_of(op->getOperandTypes(), hasDynamicShape);
    return isHarmless(op) && !mayAccessOutOfBounds(op) && !needsChecks;
  };
  if (!explain)
    return hoistIf(loop, canHoist);

  auto generics =
      llvm::map_to_vector(loop.getLoopRegions(), [](Region *region) {
        return llvm::to_vector(region->getOps<linalg::GenericOp>());
      });
  hoistIf(loop, canHoist);
  for (ArrayRef<linalg::GenericOp> ops : generics)
    for (linalg::GenericOp op : ops)
      if (!loop->isAncestor(op))
        explain(op.getLoc(), {loop.getLoc(), "the loop is here"},
                "hoisted out of a loop: it is the same in each iteration");
}

void hoistInvariants(ModuleOp module, Explainer explain) {
  module.walk([&](LoopLikeOpInterface loop) {
    if (isa<scf::ForOp, scf::WhileOp>(*loop))
      hoistInvariants(loop, explain);
  });
}

namespace {
struct HoistInvariants : impl::CpuHoistInvariantsPassBase<HoistInvariants> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    hoistInvariants(module, Explainer(explain));
  }
};
} // namespace

} // namespace mlir::tad::cpu
