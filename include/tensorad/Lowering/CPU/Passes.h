// The tuned CPU back end: from `linalg` on tensors to vector loops on buffers.

#ifndef TENSORAD_LOWERING_CPU_PASSES_H
#define TENSORAD_LOWERING_CPU_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tad {

struct CpuOptions {
  /// The processor, as LLVM names it. Empty for the host.
  std::string cpu;
  /// Empty for the host.
  std::string triple;
  unsigned threads = 1;
  /// Emit a remark for each cost decision.
  bool explain = false;
};

/// Lowers every function to calls of vectorized kernels. An op that has no
/// kernel is lowered as at `-O0`, with a remark.
void buildCpuPipeline(OpPassManager &manager, const CpuOptions &options);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Lowering/CPU/Passes.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_LOWERING_CPU_PASSES_H
