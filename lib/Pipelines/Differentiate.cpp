// The passes work on whole modules, so a derivative is made in a scratch module
// that holds copies of what it uses.

#include "tensorad/Pipelines/Differentiate.h"
#include "Split/Joint.h"
#include "Wrapper.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tad;

/// `root`, then the ops of `table` that it names, however indirectly, as far as
/// `isWanted` holds for their names.
static SetVector<Operation *>
findNamed(Operation *root, const SymbolTable &table,
          function_ref<bool(StringRef)> isWanted) {
  SetVector<Operation *> named;
  named.insert(root);
  for (size_t next = 0; next < named.size(); ++next)
    named[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr use) {
        Operation *symbol = table.lookup(use.getRootReference());
        if (symbol && isWanted(use.getRootReference()))
          named.insert(symbol);
        return WalkResult::skip();
      });
    });
  return named;
}

static FailureOr<func::FuncOp> addWrapperOf(func::FuncOp function,
                                            const DeriveOptions &options) {
  auto module = dyn_cast_if_present<ModuleOp>(function->getParentOp());
  if (!module)
    return function.emitOpError("must stand in a module to be differentiated");
  registerTensorAD(*module.getContext());
  DeriveOptions named = options;
  named.function = function.getSymName();
  return addWrapper(module, named);
}

/// Turns a wrapper into the derivative. On failure it is erased.
static LogicalResult removeLevels(func::FuncOp derivative,
                                  StrongZeros strongZeros) {
  auto module = cast<ModuleOp>(derivative->getParentOp());
  SymbolTable symbols(module);
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(module.getLoc());
  llvm::StringSet<> copied;
  SetVector<Operation *> used =
      findNamed(derivative, symbols, [](StringRef) { return true; });
  for (Operation *symbol : llvm::drop_begin(used)) {
    scratch->push_back(symbol->clone());
    copied.insert(SymbolTable::getSymbolName(symbol));
  }
  symbols.remove(derivative);
  derivative->moveBefore(scratch->getBody(), scratch->getBody()->end());

  PassManager manager(module.getContext());
  manager.addPass(createLowerTosaPass());
  buildAutodiffPipeline(manager, strongZeros);
  manager.addPass(createNameProductsPass());
  if (failed(manager.run(*scratch)))
    return failure();

  // A copy has the name of its original, so its callers now call that.
  SymbolTable scratchSymbols(*scratch);
  SetVector<Operation *> added =
      findNamed(derivative, scratchSymbols,
                [&](StringRef name) { return !copied.contains(name); });
  for (Operation *symbol : added)
    if (symbols.lookup(SymbolTable::getSymbolName(symbol)) &&
        failed(scratchSymbols.renameToUnique(symbol, {&symbols})))
      return symbol->emitOpError("has a name that is taken");
  for (Operation *symbol : added)
    symbol->moveBefore(module.getBody(), module.getBody()->end());
  return success();
}

FailureOr<func::FuncOp> tad::differentiate(func::FuncOp function,
                                           const DeriveOptions &options) {
  if (options.mode == DeriveMode::Split) {
    FailureOr<SplitPair> pair = differentiateSplit(function, options);
    if (failed(pair))
      return failure();
    return pair->forward;
  }
  FailureOr<func::FuncOp> derivative = addWrapperOf(function, options);
  if (failed(derivative) ||
      failed(removeLevels(*derivative, options.strongZeros)))
    return failure();
  return derivative;
}

FailureOr<SplitPair> tad::differentiateSplit(func::FuncOp function,
                                             const DeriveOptions &options) {
  DeriveOptions split = options;
  split.mode = DeriveMode::Split;
  FailureOr<func::FuncOp> joint = addWrapperOf(function, split);
  if (failed(joint))
    return failure();
  func::FuncOp backward = getBackwardDeclaration(*joint);
  if (succeeded(removeLevels(*joint, options.strongZeros)))
    return cutJoint(*joint);
  backward.erase();
  return failure();
}

LogicalResult tad::lowerToLinalg(ModuleOp module, StrongZeros strongZeros) {
  registerTensorAD(*module.getContext());
  PassManager manager(module.getContext());
  buildToLinalgPipeline(manager, strongZeros);
  return manager.run(module);
}
