// The pass, which lowers a module only if it can lower all of it.

#include "Bufferizer.h"
#include "Lowering/CPU/Fusion/Steps.h"
#include "Lowering/CPU/Math/ChainProducts.h"
#include "Lowering/CPU/TargetPass.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUBUFFERIZEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

static bool hasTensors(FunctionType type) {
  return llvm::any_of(type.getInputs(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(type.getResults(), llvm::IsaPred<TensorType>);
}

template <typename Cause>
static void reportFallback(Location loc, const Cause &cause) {
  emitRemark(loc) << "the tuned back end cannot compile " << cause
                  << ", so the whole module runs as slowly as at -O0";
}

namespace {
/// Finds the functions that hold tensors, and whether all can be lowered.
class Survey {
public:
  explicit Survey(ModuleOp module) {
    for (Operation &op : module.getOps()) {
      auto function = dyn_cast<func::FuncOp>(op);
      bool isInBody = visitRegions(&op);
      if (!isInBody && !(function && hasTensors(function.getFunctionType())))
        continue;
      if (function && function.getBody().hasOneBlock())
        functions.push_back(function);
      else
        obstacle = &op;
    }
  }

  /// An op that cannot be lowered, or null.
  Operation *obstacle = nullptr;
  SmallVector<func::FuncOp> functions;
  SmallVector<scf::ExecuteRegionOp> checkpoints;
  DenseSet<StringRef> callees;

private:
  bool visitRegions(Operation *op) {
    bool found = false;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        found |= visit(&inner);
    return found;
  }

  /// Returns whether `op` involves tensors.
  bool visit(Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      callees.insert(call.getCallee());
    if (auto constant = dyn_cast<func::ConstantOp>(op);
        constant && hasTensors(cast<FunctionType>(constant.getType())))
      obstacle = op;
    if (!visitRegions(op) && llvm::none_of(op->getOperands(), isTensor) &&
        llvm::none_of(op->getResults(), isTensor))
      return false;
    auto checkpoint = dyn_cast<scf::ExecuteRegionOp>(op);
    if (checkpoint && checkpoint.getRegion().hasOneBlock())
      checkpoints.push_back(checkpoint);
    else if (!isa<func::ReturnOp, scf::YieldOp, scf::ConditionOp>(op) &&
             !Bufferizer::canLower(op))
      obstacle = op;
    return true;
  }
};

struct Bufferize : TargetPass<impl::CpuBufferizePassBase<Bufferize>> {
  using TargetPass::TargetPass;

  void runForTarget(ModuleOp module, Target target) override {
    target.threads = std::max<int64_t>(threads, 1);
    Survey survey(module);
    if (Value tensor = findUnsupportedTensor(module))
      return reportFallback(tensor.getLoc(), tensor.getType());
    if (Operation *op = survey.obstacle)
      return reportFallback(
          op->getLoc(), Twine("this '") + op->getName().getStringRef() + "'");
    if (survey.functions.empty())
      return;

    // Nothing merges ops from here on, so checkpoints have served their
    // purpose.
    IRRewriter rewriter(&getContext());
    for (scf::ExecuteRegionOp checkpoint : survey.checkpoints) {
      Block &body = checkpoint.getRegion().front();
      Operation *yield = body.getTerminator();
      rewriter.inlineBlockBefore(&body, checkpoint);
      rewriter.replaceOp(checkpoint, yield->getOperands());
      rewriter.eraseOp(yield);
    }
    declareAllocator(module);
    ModuleState state(module, target);
    for (func::FuncOp function : survey.functions)
      Bufferizer(state, function)
          .run(!survey.callees.contains(function.getName()));
    lowerChainProducts(module);
    cleanUp(module);
  }
};
} // namespace

} // namespace mlir::tad::cpu
