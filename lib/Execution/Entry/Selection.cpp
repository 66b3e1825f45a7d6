#include "Selection.h"
#include "tensorad/Dialect/Ops.h"

namespace mlir::tad {

/// What the first `--derive` differentiates if it names nothing. `function` may
/// also name one of the derivatives, which do not exist yet.
static llvm::Expected<FunctionOpInterface>
findFirstPrimal(ModuleOp module, StringRef function,
                DiagnosticCollector &diagnostics) {
  FailureOr<FunctionOpInterface> found = findEntry(module, function);
  if (succeeded(found))
    return *found;
  llvm::Error error = diagnostics.takeError();
  found = findEntry(module, "");
  if (failed(found)) {
    consumeError(diagnostics.takeError());
    return error;
  }
  consumeError(std::move(error));
  return *found;
}

/// Runs and checks `function` itself.
static void selectAlone(Selection &selection, FunctionOpInterface function) {
  selection.entry = selection.checked = function;
  selection.wrt.clear();
  selection.checkedArguments =
      llvm::to_vector(llvm::seq(function.getNumArguments()));
}

/// Runs `derivative`, and checks the gradient of `primal` by the same
/// arguments.
static void selectDerivative(Selection &selection, func::FuncOp derivative,
                             FunctionOpInterface primal,
                             const DeriveOptions &options) {
  ArrayRef<Type> types = primal.getArgumentTypes();
  selection.entry = derivative;
  selection.checked = primal;
  selection.wrt = options.wrt;
  // Left to itself, the check would also take the float memrefs.
  if (options.wrt.empty())
    for (auto [position, type] : llvm::enumerate(types))
      if (isFloatOrTensor(type) || isComplexOrTensor(type))
        selection.wrt.push_back(position);
  // By default each float memref has a shadow. Complex ones have all or none.
  auto isMemref = llvm::IsaPred<MemRefType>;
  auto isFloatMemref = [&](Type type) {
    return isMemref(type) && isa<FloatType>(getElementTypeOrSelf(type));
  };
  bool shadowsComplex =
      llvm::count_if(derivative.getArgumentTypes(), isMemref) >
      llvm::count_if(types, isMemref) + llvm::count_if(types, isFloatMemref);
  selection.checkedArguments.clear();
  unsigned next = 0;
  for (auto [position, type] : llvm::enumerate(types)) {
    selection.checkedArguments.push_back(next++);
    bool isInWrt = selection.wrt.empty()
                       ? isFloatMemref(type) ||
                             (shadowsComplex &&
                              isa<ComplexType>(getElementTypeOrSelf(type)))
                       : llvm::is_contained(selection.wrt, position);
    next += options.shadows && isa<MemRefType>(type) && isInWrt;
  }
}

static LogicalResult derive(Selection &selection, FunctionOpInterface primal,
                            const DeriveOptions &options) {
  if (options.strongZeros != StrongZeros::On)
    selection.strongZeros = options.strongZeros;
  if (options.mode == DeriveMode::Split) {
    FailureOr<SplitPair> pair = differentiateSplit(primal, options);
    if (failed(pair))
      return failure();
    selection.pair = *pair;
    selectDerivative(selection, pair->forward, primal, options);
    return success();
  }
  FailureOr<func::FuncOp> derivative = addDerivative(primal, options);
  if (failed(derivative))
    return failure();
  selection.pair.reset();
  if (options.mode == DeriveMode::Vmap)
    selectAlone(selection, *derivative);
  else
    selectDerivative(selection, *derivative, primal, options);
  return success();
}

llvm::Expected<Selection> selectFunction(ModuleOp module, StringRef function,
                                         ArrayRef<std::string> derivatives,
                                         DiagnosticCollector &diagnostics) {
  function.consume_front("@");
  Selection selection;
  for (StringRef text : derivatives) {
    llvm::Expected<DeriveOptions> options = parseDeriveOptions(text);
    if (!options)
      return prefixError("--derive", options.takeError());
    FunctionOpInterface primal = selection.entry;
    if (!options->function.empty()) {
      primal = findEntry(module, options->function).value_or(nullptr);
    } else if (!primal) {
      if (llvm::Error error =
              findFirstPrimal(module, function, diagnostics).moveInto(primal))
        return error;
    } else if (selection.pair &&
               function == selection.pair->backward.getName()) {
      primal = selection.pair->backward;
    }
    if (!primal || failed(derive(selection, primal, *options)))
      return diagnostics.takeError();
  }
  if (selection.entry && function.empty())
    return selection;
  FailureOr<FunctionOpInterface> named = findEntry(module, function);
  if (failed(named))
    return diagnostics.takeError();
  if (!selection.entry ||
      (selection.pair && *named == selection.pair->backward))
    selectAlone(selection, *named);
  return selection;
}

} // namespace mlir::tad
