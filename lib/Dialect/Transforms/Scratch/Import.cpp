// Copies a host's symbols into a scratch module.

#include "Dialect/Analysis/Walk.h"
#include "HostOps.h"
#include "ScratchModule.h"
#include "tensorad/Dialect/Effects.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::tad;

// `SymbolTable::getSymbolUses` gives up at an unknown op with a region.
void tad::forEachUser(Operation *symbol,
                      function_ref<void(Operation *)> visit) {
  SmallVector<Operation *> ops;
  symbol->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return op->hasTrait<OpTrait::SymbolTable>() ? WalkResult::skip()
                                                : WalkResult::advance();
  });
  llvm::for_each(ops, visit);
}

void tad::renameUses(Operation *user,
                     function_ref<SymbolRefAttr(SymbolRefAttr)> rename) {
  auto stop = [](SymbolRefAttr) { return WalkResult::interrupt(); };
  for (NamedAttribute attribute : user->getAttrDictionary()) {
    Attribute value = attribute.getValue();
    if (!value.walk(stop).wasInterrupted())
      continue;
    user->setAttr(attribute.getName(), value.replace([&](SymbolRefAttr name) {
      return std::pair<Attribute, WalkResult>(rename(name), WalkResult::skip());
    }));
  }
}

ScratchModule::ScratchModule(Operation *root, Operation *home)
    : root(root), home(home), module(ModuleOp::create(home->getLoc())) {
  root->getContext()->loadDialect<TadDialect>();
  // Ops look upwards for such things as the data layout.
  for (Operation *outer = home; outer; outer = outer->getParentOp())
    if (isa<ModuleOp>(outer))
      for (NamedAttribute attribute : outer->getDiscardableAttrs())
        if (!get()->hasAttr(attribute.getName()))
          get()->setAttr(attribute.getName(), attribute.getValue());
}

static bool isDeclaration(Operation *symbol) {
  auto function = dyn_cast_if_present<FunctionOpInterface>(symbol);
  return function && function.isExternal();
}

/// The symbols of `home` have the first claim to their names. An external
/// function of another table keeps its name where it can, since that says which
/// function it is.
StringAttr ScratchModule::chooseName(Operation *symbol) {
  Operation *table = symbol->getParentOp();
  StringAttr name = SymbolTable::getSymbolName(symbol);
  std::string text = name.str();
  if (auto scope =
          table->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
      scope && table != home && !isDeclaration(symbol))
    text = scope.str() + "." + text;
  for (unsigned count = 0;; ++count) {
    name = StringAttr::get(symbol->getContext(),
                           count ? text + "_" + std::to_string(count) : text);
    Operation *owner = hostSymbols.lookupSymbolIn(home, name);
    if (!originals.contains(name) && (!owner || owner == symbol))
      return name;
  }
}

StringAttr ScratchModule::copySymbol(Operation *symbol, bool asFunc) {
  asFunc |= isa<func::FuncOp>(symbol);
  // Two declarations of one name are the same function.
  if (isDeclaration(symbol))
    if (Operation *twin = hostSymbols.lookupSymbolIn(
            home, SymbolTable::getSymbolName(symbol));
        isDeclaration(twin) &&
        twin->getAttrDictionary() == symbol->getAttrDictionary())
      symbol = twin;
  if (StringAttr name = copies.lookup({symbol, asFunc}))
    return name;
  StringAttr name = chooseName(symbol);
  IRMapping mapping;
  Operation *copy = asFunc
                        ? copyAsFunc(cast<FunctionOpInterface>(symbol), mapping)
                        : symbol->clone(mapping);
  SymbolTable::setSymbolName(copy, name);
  get().push_back(copy);
  hasMovedOps |= copy->getName() != symbol->getName() ||
                 !isa<ModuleOp>(symbol->getParentOp());
  copies[{symbol, asFunc}] = name;
  originals[name] = symbol;
  forEachUser(symbol, [&](Operation *user) {
    if (Operation *same = mapping.lookupOrNull(user))
      pending.push_back({user, same, asFunc});
  });
  return name;
}

/// An indirect call may reach any function of its type.
void ScratchModule::importPossibleCallees(CallOpInterface call) {
  for (auto function :
       getEnclosingTable(call)->getRegion(0).getOps<FunctionOpInterface>())
    if (llvm::equal(function.getArgumentTypes(),
                    call.getArgOperands().getTypes()) &&
        llvm::equal(function.getResultTypes(), call->getResultTypes()))
      copySymbol(function, /*asFunc=*/false);
}

/// Makes a copied op name the copies of the symbols that its original names.
void ScratchModule::importUses(CopiedOp op) {
  auto [original, copy, isInFunc] = op;
  OpBuilder builder(copy);
  Operation *table = getEnclosingTable(original);
  auto remember = [&](Operation *user) {
    auto mark = DistinctAttr::create(builder.getUnitAttr());
    user->setAttr(kUserAttrName, mark);
    users[mark] = original;
  };
  auto call = dyn_cast<CallOpInterface>(original);
  if (call && isa<Value>(call.getCallableForCallee()))
    importPossibleCallees(call);
  if (FunctionOpInterface callee = isInFunc && !isa<func::CallOp>(original)
                                       ? getPlainCallee(original, hostSymbols)
                                       : nullptr;
      callee) {
    auto plain = func::CallOp::create(
        builder, copy->getLoc(), copySymbol(callee, /*asFunc=*/true),
        copy->getResultTypes(), copy->getOperands());
    copyByValueOperands(plain, callee);
    remember(plain);
    paths[{original, plain.getCalleeAttr().getAttr()}] =
        cast<SymbolRefAttr>(call.getCallableForCallee());
    copy->replaceAllUsesWith(plain);
    return copy->erase();
  }

  bool hasNestedNames = false;
  renameUses(copy, [&](SymbolRefAttr name) -> SymbolRefAttr {
    Operation *symbol = hostSymbols.lookupSymbolIn(table, name);
    if (!symbol)
      return name;
    auto function = dyn_cast<FunctionOpInterface>(symbol);
    StringAttr flat = copySymbol(symbol, isa<CustomCallOp>(copy) && function &&
                                             isPlainFunction(function));
    if (!isa<FlatSymbolRefAttr>(name)) {
      paths[{original, flat}] = name;
      hasNestedNames = hasMovedOps = true;
    }
    return SymbolRefAttr::get(flat);
  });
  if (hasNestedNames)
    remember(copy);
}

void ScratchModule::importPending() {
  // The list grows meanwhile.
  for (size_t next = 0; next < pending.size(); ++next)
    importUses(pending[next]);
  pending.clear();
}

FailureOr<func::FuncOp> ScratchModule::import(FunctionOpInterface function) {
  if (!function->getParentOp()->hasTrait<OpTrait::SymbolTable>())
    return function.emitOpError("must stand in a module to be transformed");
  if (!isPlainFunction(function))
    return function.emitOpError(
        "cannot be transformed: its body must take just its arguments, and "
        "return its results");
  StringAttr name = copySymbol(function, /*asFunc=*/true);
  importPending();
  auto copy = get().lookupSymbol<func::FuncOp>(name);
  if (!copy.isExternal())
    copy.setPublic();
  return copy;
}

void ScratchModule::importCallers(ArrayRef<FunctionOpInterface> functions) {
  auto takesHandles = [](FunctionOpInterface function) {
    return llvm::any_of(function.getArgumentTypes(), isHandle);
  };
  SetVector<FunctionOpInterface> callees;
  callees.insert_range(llvm::make_filter_range(functions, takesHandles));
  if (callees.empty())
    return;
  DenseMap<Operation *, SmallVector<FunctionOpInterface>> callers;
  root->walk([&](CallOpInterface call) {
    if (auto caller = call->getParentOfType<FunctionOpInterface>())
      callers[call.resolveCallableInTable(&hostSymbols)].push_back(caller);
  });
  for (size_t next = 0; next < callees.size(); ++next) {
    for (FunctionOpInterface caller : callers.lookup(callees[next])) {
      copySymbol(caller, isPlainFunction(caller));
      if (takesHandles(caller))
        callees.insert(caller);
    }
  }
  importPending();
}

FailureOr<SmallVector<func::FuncOp>>
ScratchModule::importWithCallers(ArrayRef<FunctionOpInterface> functions) {
  SmallVector<func::FuncOp> imported;
  for (FunctionOpInterface function : functions) {
    FailureOr<func::FuncOp> copy = import(function);
    if (failed(copy))
      return failure();
    imported.push_back(*copy);
  }
  importCallers(functions);
  return imported;
}

SmallVector<FunctionOpInterface> tad::findFunctionsWithLevels(Operation *root) {
  SmallVector<FunctionOpInterface> functions;
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (anyNested(function,
                  [](Operation *op) { return getLevel(op).has_value(); }))
      functions.push_back(function);
    return WalkResult::skip();
  });
  return functions;
}
