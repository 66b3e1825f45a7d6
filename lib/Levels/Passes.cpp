#include "tensorad/Levels/Passes.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/RuleInterfaces.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Levels/RemoveLevels.h"

namespace mlir::tad {
#define GEN_PASS_DEF_AUTOGRADPASS
#define GEN_PASS_DEF_FORWARDADPASS
#define GEN_PASS_DEF_LISTRULESPASS
#define GEN_PASS_DEF_REMOVELEVELSPASS
#define GEN_PASS_DEF_SIMPLIFYPASS
#define GEN_PASS_DEF_VMAPPASS
#include "tensorad/Levels/Passes.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

static LogicalResult removeLevels(ModuleOp module,
                                  std::optional<LevelKind> only,
                                  StrongZeros strongZeros) {
  SmallVector<func::FuncOp> functions;
  WalkResult placement = module.walk([&](Operation *op) -> WalkResult {
    if (auto function = dyn_cast<func::FuncOp>(op))
      functions.push_back(function);
    if (getLevel(op) && !op->getParentOfType<func::FuncOp>())
      return op->emitOpError("must stand in a func.func");
    return success();
  });
  if (placement.wasInterrupted())
    return failure();
  LevelRemover remover(only);
  for (func::FuncOp function : functions)
    if (failed(remover.run(function)))
      return failure();
  applyStrongZeros(module, strongZeros);
  return success();
}

namespace {
struct ForwardAD : tad::impl::ForwardADPassBase<ForwardAD> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(removeLevels(getOperation(), LevelKind::Forward, strongZeros)))
      signalPassFailure();
  }
};

struct Autograd : tad::impl::AutogradPassBase<Autograd> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(removeLevels(getOperation(), LevelKind::Reverse, strongZeros)))
      signalPassFailure();
  }
};

struct Vmap : tad::impl::VmapPassBase<Vmap> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(removeLevels(getOperation(), LevelKind::Batch, strongZeros)))
      signalPassFailure();
  }
};

struct RemoveLevels : tad::impl::RemoveLevelsPassBase<RemoveLevels> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(removeLevels(getOperation(), std::nullopt, strongZeros)))
      signalPassFailure();
  }
};

struct ListRules : tad::impl::ListRulesPassBase<ListRules> {
  void runOnOperation() override {
    for (RegisteredOperationName op : getContext().getRegisteredOperations()) {
      SmallVector<StringRef> rules;
      for (auto [name, isPresent] :
           {std::pair("jvp", op.hasInterface<JvpRule>()),
            {"transpose", op.hasInterface<TransposeRule>()},
            {"split", op.hasInterface<SplitRule>()},
            {"batch", op.hasInterface<BatchRule>()},
            {"expand", op.hasInterface<ExpandRule>()}})
        if (isPresent)
          rules.push_back(name);
      if (!rules.empty())
        llvm::outs() << op << ' ' << llvm::join(rules, ",") << '\n';
    }
    markAllAnalysesPreserved();
  }
};

struct Simplify : tad::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override { simplify(getOperation()); }
};
} // namespace
