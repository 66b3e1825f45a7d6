#include "tensorad/Levels/Passes.h"
#include "Dialect/Transforms/Scratch/DebugInfo.h"
#include "Dialect/Transforms/Scratch/ScratchModule.h"
#include "Dialect/Workarounds/Canonicalization.h"
#include "tensorad/Dialect/ChosenRewrites.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/RuleInterfaces.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Levels/RemoveLevels.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_AUTOGRADPASS
#define GEN_PASS_DEF_FORWARDADPASS
#define GEN_PASS_DEF_LISTREWRITESPASS
#define GEN_PASS_DEF_LISTRULESPASS
#define GEN_PASS_DEF_REMOVELEVELSPASS
#define GEN_PASS_DEF_SIMPLIFYPASS
#define GEN_PASS_DEF_VMAPPASS
#include "tensorad/Levels/Passes.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

/// Upstream leaves it undefined, and folds some away before a run-time check
/// could see them.
static bool hasNegativePadding(Operation *op) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  auto isNegative = [](OpFoldResult amount) {
    return getConstantIntValue(amount).value_or(0) < 0;
  };
  return pad && (llvm::any_of(pad.getMixedLowPad(), isNegative) ||
                 llvm::any_of(pad.getMixedHighPad(), isNegative));
}

/// Whether `op` is a function or a call of another dialect than `func`.
static bool isHostOp(Operation *op) {
  return isa<FunctionOpInterface, CallOpInterface>(op) &&
         !isa<func::FuncDialect>(op->getDialect());
}

/// Removes the levels of `functions` in copies, which have only `func` ops.
static LogicalResult removeInCopies(ModuleOp module,
                                    ArrayRef<FunctionOpInterface> functions,
                                    LevelRemover &remover) {
  ScratchModule scratch(module, functions.front()->getParentOp());
  FailureOr<SmallVector<func::FuncOp>> copies =
      scratch.importWithCallers(functions);
  if (failed(copies))
    return failure();
  for (func::FuncOp copy : *copies)
    if (failed(remover.run(copy)))
      return failure();
  return scratch.exportToHost({.rewritten = functions});
}

static LogicalResult removeLevels(ModuleOp module,
                                  std::optional<LevelKind> only,
                                  StrongZeros strongZeros) {
  bool hasHostOps = false;
  WalkResult validity = module.walk([&](Operation *op) -> WalkResult {
    // Exporting a copy also sets its debug information right.
    hasHostOps |= isHostOp(op) || hasSubprogram(op);
    if (getLevel(op) && !op->getParentOfType<FunctionOpInterface>())
      return op->emitOpError("must stand in a function");
    if (hasNegativePadding(op))
      return op->emitOpError("has negative padding; take a slice instead");
    return success();
  });
  if (validity.wasInterrupted())
    return failure();
  workarounds::prepareForFoldingAndCSE(module);
  LevelRemover remover(only);
  SmallVector<FunctionOpInterface> functions = findFunctionsWithLevels(module);
  if (hasHostOps && !functions.empty()) {
    if (failed(removeInCopies(module, functions, remover)))
      return failure();
  } else {
    for (FunctionOpInterface function : functions)
      if (failed(remover.run(cast<func::FuncOp>(*function))))
        return failure();
  }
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
    llvm::outs().flush();
    markAllAnalysesPreserved();
  }
};

struct ListRewrites : tad::impl::ListRewritesPassBase<ListRewrites> {
  void runOnOperation() override {
    for (const std::string &name : getChosenRewriteNames())
      llvm::outs() << name << '\n';
    llvm::outs().flush();
    if (failed(verifyChosenRewrites(getOperation().getLoc())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

struct Simplify : tad::impl::SimplifyPassBase<Simplify> {
  using Base::Base;
  void runOnOperation() override { simplify(getOperation(), explain); }
};
} // namespace
