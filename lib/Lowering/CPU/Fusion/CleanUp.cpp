// `--tad-cpu-clean-up`: common subexpressions and dead code. Unlike upstream's
// canonicalizer it applies no pattern and no fold, which would undo the forms
// that the back end has prepared.

#include "FusionPass.h"
#include "Steps.h"
#include "tensorad/Dialect/Simplify.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUCLEANUPPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

void cleanUp(ModuleOp module) {
  mergeDuplicates(module);
  eraseDeadOps(*module.getBody());
}

namespace {
struct CleanUp : impl::CpuCleanUpPassBase<CleanUp> {
  void rewrite(ModuleOp module) override { cleanUp(module); }
};
} // namespace

} // namespace mlir::tad::cpu
