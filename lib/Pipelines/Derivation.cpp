#include "Derivation.h"
#include "Attributes.h"
#include "DeriveModes.h"
#include "Dialect/Transforms/Scratch/ScratchModule.h"
#include "Split/Joint.h"
#include "Wrapper.h"
#include "tensorad/Dialect/Transforms/Raising/Passes.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/Pipelines.h"

using namespace mlir;
using namespace mlir::tad;

static void buildDerivationPipeline(OpPassManager &manager,
                                    const DeriveOptions &options) {
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createLowerTosaPass());
  manager.addPass(createRaiseLoopsPass());
  buildAutodiffPipeline(manager, options.strongZeros);
  manager.addPass(createNameProductsPass());
}

OpPassManager tad::getDerivationPipeline(const DeriveOptions &options) {
  OpPassManager pipeline(ModuleOp::getOperationName());
  buildDerivationPipeline(pipeline, options);
  return pipeline;
}

static LogicalResult removeLevels(ScratchModule &scratch,
                                  const Derivation &derivation) {
  ModuleOp module = scratch.get();
  if (!derivation.runNested || !scratch.isVerifiable()) {
    PassManager manager(module.getContext());
    manager.enableVerifier(scratch.isVerifiable());
    buildDerivationPipeline(manager, derivation.options);
    return manager.run(module);
  }
  // A pass can run a pipeline only on an op inside its own.
  OpPassManager pipeline = getDerivationPipeline(derivation.options);
  ModuleOp(derivation.module).push_back(module);
  LogicalResult result = derivation.runNested(pipeline, module);
  module->remove();
  return result;
}

/// The names of the functions that `options` add.
static SmallVector<StringAttr> chooseNames(FunctionOpInterface primal,
                                           const DeriveOptions &options) {
  bool isNamed = !options.name.empty();
  StringRef stem = isNamed ? options.name : primal.getName();
  auto suffixed = [&](const Twine &suffix) {
    return StringAttr::get(primal.getContext(), stem + suffix);
  };
  if (options.mode == DeriveMode::Split)
    return {suffixed("_forward"), suffixed("_backward")};
  if (isNamed)
    return {suffixed("")};
  return {suffixed("_" + kDeriveModeNames[size_t(options.mode)])};
}

static bool isKernel(FunctionOpInterface function) {
  return llvm::any_of(
      std::array{"kernel", "gpu.kernel", "nvvm.kernel", "rocdl.kernel"},
      [&](StringRef name) { return function->hasAttrOfType<UnitAttr>(name); });
}

FailureOr<Derivation::Result> Derivation::run() const {
  FunctionOpInterface original = primal;
  Operation *home = original->getParentOp();
  if (!home || !home->hasTrait<OpTrait::SymbolTable>())
    return original.emitOpError("must stand in a module to be differentiated");
  if (original.isExternal())
    return emitError(original.getLoc(), "@")
           << original.getName() << " is external: it has no body";
  // A kernel has no results, so its derivative would go through its buffers.
  if (original.getNumResults() == 0 && isKernel(original))
    return original.emitOpError(
        "is a kernel, whose threads share its buffers; differentiate the loops "
        "before they are mapped to threads");
  SmallVector<StringAttr> names = chooseNames(original, options);
  for (StringAttr name : names)
    if (Operation *taken = SymbolTable::lookupSymbolIn(home, name))
      return emitError(taken->getLoc(), "@")
             << name.getValue() << " exists already; choose another with name=";

  ScratchModule scratch(module ? module : home, home);
  scratch.reserve(names);
  SmallVector<FunctionOpInterface> withLevels;
  if (module)
    withLevels = findFunctionsWithLevels(module);
  FailureOr<func::FuncOp> copy = scratch.import(original);
  if (failed(copy) || failed(scratch.importWithCallers(withLevels)))
    return failure();

  FailureOr<WrapperFunction> derivative = addWrapper(*copy, options, names);
  bool isSplit = options.mode == DeriveMode::Split;
  if (failed(derivative) ||
      ((isSplit || !keepsLevels) && failed(removeLevels(scratch, *this))))
    return failure();
  SplitPair pair = isSplit ? cutJoint(derivative->function) : SplitPair();
  if (isSplit)
    inheritAttributes(pair, original);
  else
    inheritAttributes(derivative->function, derivative->arguments, original,
                      options.mode);
  FailureOr<SmallVector<FunctionOpInterface>> added =
      scratch.exportToHost({.added = names,
                            .model = isLikePrimal ? original : nullptr,
                            .rewritten = withLevels});
  if (failed(added))
    return failure();
  return Result{*added, pair.numResiduals};
}
