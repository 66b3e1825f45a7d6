// The pipelines that work on tensors, and registration for a host compiler.

#ifndef TENSORAD_PIPELINES_PIPELINES_H
#define TENSORAD_PIPELINES_PIPELINES_H

#include "tensorad/Pipelines/Derive.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tad {

/// Registers the `tad` dialect, the rules of upstream ops, and the upstream
/// dialects and interfaces that the passes rely on.
void registerTensorAD(DialectRegistry &registry);
void registerTensorAD(MLIRContext &context);

/// Registers every pass and pipeline under its flag. It may be called again.
void registerTensorADPasses();

/// `--tad-autodiff`: removes every level, folds kinds and cleans up.
void buildAutodiffPipeline(OpPassManager &manager,
                           StrongZeros strongZeros = StrongZeros::On);

/// `--tad-derive`: adds a derivative, and removes the levels of any function
/// that has some. The rest of the module stays as it is.
void buildDerivePipeline(OpPassManager &manager, const DeriveOptions &options);

/// `--tad-to-linalg`: the autodiff pipeline, then lowering to upstream ops.
void buildToLinalgPipeline(OpPassManager &manager,
                           StrongZeros strongZeros = StrongZeros::On,
                           bool forKernels = false);

} // namespace mlir::tad

#endif // TENSORAD_PIPELINES_PIPELINES_H
