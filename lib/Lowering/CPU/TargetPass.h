// The base of the passes that emit code for one processor.

#ifndef TENSORAD_LIB_LOWERING_CPU_TARGETPASS_H
#define TENSORAD_LIB_LOWERING_CPU_TARGETPASS_H

#include "Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad::cpu {

/// `Generated` is a pass with the options `triple`, `cpu` and `explain`.
template <typename Generated>
struct TargetPass : Generated {
  using Generated::Generated;

  virtual void runForTarget(ModuleOp module, Target target) = 0;

  void runOnOperation() final {
    ModuleOp module = this->getOperation();
    FailureOr<Target> target =
        Target::lookup(this->triple, this->cpu, module.getLoc());
    if (failed(target))
      return this->signalPassFailure();
    target->explain = Explainer(this->explain);
    runForTarget(module, *target);
  }
};

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_TARGETPASS_H
