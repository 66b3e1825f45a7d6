// What the passes that `--tad-cpu-fuse` runs have in common.

#ifndef TENSORAD_LIB_LOWERING_CPU_FUSION_FUSIONPASS_H
#define TENSORAD_LIB_LOWERING_CPU_FUSION_FUSIONPASS_H

#include "Lowering/CPU/Explain.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad::cpu {

/// The base class of those passes. They only optimize, so they cannot fail,
/// and they use no cached analysis.
class FusionPass : public OperationPass<ModuleOp> {
public:
  /// Keeps the pass manager from verifying the module after this pass, which
  /// takes longer than most of these passes do. It has no switch for that, but
  /// it skips a pass that preserves all analyses. So this is only for a pass in
  /// a pipeline of `FusionPass`es, under a parent pass that preserves none.
  void leaveVerificationToParent() { isVerified = false; }

protected:
  using OperationPass::OperationPass;

  virtual void rewrite(ModuleOp module) = 0;

private:
  void runOnOperation() final;

  bool isVerified = true;
};

/// The blocks in which ops may be reordered and merged: the single blocks of
/// functions and of structured control flow. Inner blocks come first.
SmallVector<Block *> getStraightLineBlocks(ModuleOp module);

/// Whether `type` is a ranked tensor for whose elements there are kernels.
bool isKernelTensor(Type type);

/// Whether `op` can become a kernel as it is: all its operands are tensors that
/// `isKernelTensor` accepts, and it `hasKernelForm`. `op` may be null.
bool isKernel(linalg::GenericOp op);

/// Whether `op` is as `--tad-cpu-prepare` leaves a generic: it `isKernel`, and
/// no operand has a dimension of size one. `op` may be null.
///
/// The passes test this before they touch a generic, so they are safe on any
/// IR, and an op that the back end does not know stays out of fused kernels.
bool isPrepared(linalg::GenericOp op);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FUSION_FUSIONPASS_H
