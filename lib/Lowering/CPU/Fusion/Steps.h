// The steps of fusion that other passes of the back end also run.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_STEPS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_STEPS_H

#include "Lowering/CPU/Explain.h"
#include "tensorad/Dialect/Ops.h"

namespace mlir::tad::cpu {

/// What `--tad-cpu-clean-up` does.
void cleanUp(ModuleOp module);

/// What `--tad-cpu-hoist-invariants` does.
void hoistInvariants(ModuleOp module, Explainer explain = Explainer());

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_STEPS_H
