// Moves the results of the work in a scratch module to the host. All that can
// fail is done on detached copies, before the host is changed.

#include "DebugInfo.h"
#include "HostOps.h"
#include "ScratchModule.h"
#include "tensorad/Dialect/Ops.h"

#include <deque>

using namespace mlir;
using namespace mlir::tad;

class ScratchModule::Exporter {
public:
  explicit Exporter(ScratchModule &scratch)
      : scratch(scratch), symbols(scratch.get()) {}

  FailureOr<SmallVector<FunctionOpInterface>> run(const Exports &exports);

private:
  /// A copy of a symbol of the scratch module, on its way to `table`.
  struct Staged {
    OwningOpRef<Operation *> op;
    Operation *table;
    /// What it should be like, or null to stay as it is.
    FunctionOpInterface model;
    /// Whether it is no new symbol, but the new body of `model`.
    bool isBody = false;
  };
  /// How a `func.call` is to be written in the host.
  struct Call {
    SymbolRefAttr callee;
    /// The op that it was made from, if that can stand here again.
    CallOpInterface original;
  };

  Staged &stageNew(Operation *symbol, Operation *table, StringAttr name,
                   FunctionOpInterface model);
  Operation *lookUp(Operation *table, StringAttr name);
  CallOpInterface getCallOfKind(FunctionOpInterface model);
  Operation *getOriginal(Operation *symbol);
  SymbolRefAttr getPath(Operation *symbol, Operation *user, Operation *table);
  SymbolRefAttr nameOriginal(Operation *symbol, Operation *user,
                             Operation *table);
  bool canName(Operation *user, Operation *other, Operation *symbol);
  FunctionOpInterface chooseModel(Operation *symbol, const Staged &holder);
  FailureOr<StringAttr> bringAlong(Operation *symbol, Operation *user,
                                   const Staged &holder);
  LogicalResult renameForHost(Operation *user, const Staged &holder);
  void restoreCall(func::CallOp op, Call call, Operation *table);
  Operation *place(Staged &symbol);
  void commit();

  /// On a `func.call`: its key in `calls`.
  static constexpr StringLiteral kCallAttrName = "tad_call";

  ScratchModule &scratch;
  SymbolTable symbols;
  std::deque<Staged> staged;
  /// The new symbols of a table: by what they copy, and by their names.
  DenseMap<std::pair<Operation *, Operation *>, Staged *> bySource;
  DenseMap<std::pair<Operation *, StringAttr>, Operation *> byName;
  DenseMap<OperationName, CallOpInterface> callsOfKinds;
  DenseMap<Attribute, Call> calls;
};

auto ScratchModule::Exporter::stageNew(Operation *symbol, Operation *table,
                                       StringAttr name,
                                       FunctionOpInterface model) -> Staged & {
  staged.push_back({symbol->clone(), table, model});
  Staged &copy = staged.back();
  SymbolTable::setSymbolName(*copy.op, name);
  bySource[{table, symbol}] = &copy;
  byName[{table, name}] = *copy.op;
  return copy;
}

/// The symbol that has `name` in `table`, or will have it.
Operation *ScratchModule::Exporter::lookUp(Operation *table, StringAttr name) {
  Operation *added = byName.lookup({table, name});
  return added ? added : scratch.hostSymbols.lookupSymbolIn(table, name);
}

CallOpInterface
ScratchModule::Exporter::getCallOfKind(FunctionOpInterface model) {
  auto [entry, isNew] = callsOfKinds.try_emplace(model->getName());
  if (isNew)
    entry->second = findCallOfKind(scratch.root, model);
  return entry->second;
}

static bool haveSameSignature(Operation *a, Operation *b) {
  auto first = dyn_cast<FunctionOpInterface>(a);
  auto second = dyn_cast<FunctionOpInterface>(b);
  return first && second &&
         first.getArgumentTypes() == second.getArgumentTypes() &&
         first.getResultTypes() == second.getResultTypes();
}

/// The host's symbol that `symbol` is a copy of, and can still stand for.
Operation *ScratchModule::Exporter::getOriginal(Operation *symbol) {
  Operation *original =
      scratch.originals.lookup(SymbolTable::getSymbolName(symbol));
  if (original && isa<FunctionOpInterface>(symbol) &&
      !haveSameSignature(symbol, original))
    return nullptr;
  return original;
}

/// How the op that `user` was copied from named the original of `symbol`, if
/// that op stands in `table`.
SymbolRefAttr ScratchModule::Exporter::getPath(Operation *symbol,
                                               Operation *user,
                                               Operation *table) {
  Operation *source = scratch.users.lookup(user->getAttr(kUserAttrName));
  if (!source || getEnclosingTable(source) != table || !getOriginal(symbol))
    return nullptr;
  return scratch.paths.lookup({source, SymbolTable::getSymbolName(symbol)});
}

/// Whether `user` can name `other` in place of `symbol`, given their kinds.
bool ScratchModule::Exporter::canName(Operation *user, Operation *other,
                                      Operation *symbol) {
  return other->getName() == symbol->getName() || isa<CustomCallOp>(user) ||
         (isa<func::CallOp>(user) &&
          (isa<func::FuncOp>(other) ||
           getCallOfKind(cast<FunctionOpInterface>(other))));
}

/// How `user`, in `table`, can name the original of `symbol`, if it can.
SymbolRefAttr ScratchModule::Exporter::nameOriginal(Operation *symbol,
                                                    Operation *user,
                                                    Operation *table) {
  Operation *original = getOriginal(symbol);
  if (!original)
    return nullptr;
  if (SymbolRefAttr path = getPath(symbol, user, table))
    return path;
  if (original->getParentOp() != table || !canName(user, original, symbol))
    return nullptr;
  return SymbolRefAttr::get(original);
}

/// What a private copy of `symbol` should be like. The host's kind of function
/// is of use only with the host's kind of call.
FunctionOpInterface ScratchModule::Exporter::chooseModel(Operation *symbol,
                                                         const Staged &holder) {
  auto function = dyn_cast<func::FuncOp>(symbol);
  if (!function)
    return nullptr;
  FunctionOpInterface model =
      function.isExternal()
          ? cast_if_present<FunctionOpInterface>(getOriginal(symbol))
          : holder.model;
  if (!model || isa<func::FuncOp>(*model) || !getCallOfKind(model))
    return nullptr;
  return model;
}

/// Whether `global` holds a value that it states, and never another.
static bool isConstant(Operation *global) {
  bool isImmutable =
      llvm::is_contained(global->getName().getAttributeNames(), "is_mutable") &&
      !global->hasAttr("is_mutable");
  return (isImmutable || global->hasAttr("constant")) &&
         (global->hasAttr("value") || global->hasAttr("initial_value"));
}

/// Gives the table of `holder` a private copy of `symbol`, and returns its
/// name.
FailureOr<StringAttr>
ScratchModule::Exporter::bringAlong(Operation *symbol, Operation *user,
                                    const Staged &holder) {
  Operation *table = holder.table, *original = getOriginal(symbol);
  StringAttr name = SymbolTable::getSymbolName(symbol);
  auto function = dyn_cast<FunctionOpInterface>(symbol);
  auto fail = [&](StringRef reason) {
    InFlightDiagnostic error =
        user->emitOpError("is needed where it cannot name ")
        << SymbolRefAttr::get(original) << ", and " << reason;
    error.attachNote(original->getLoc()) << "it is declared here";
    return error;
  };
  if (original && !function && !isConstant(original))
    return fail("only a constant can be copied there");
  if (function && function.isExternal()) {
    if (original)
      name = SymbolTable::getSymbolName(original);
    Operation *owner = lookUp(table, name);
    if (owner && haveSameSignature(owner, symbol) &&
        cast<FunctionOpInterface>(owner).isExternal() &&
        canName(user, owner, symbol))
      return name;
    if (owner && original)
      return fail("its name is taken there");
  }
  std::string stem = name.str();
  for (unsigned count = 0; lookUp(table, name); ++count)
    name = StringAttr::get(name.getContext(), stem + "_" + Twine(count));
  Staged &copy = stageNew(symbol, table, name, chooseModel(symbol, holder));
  SymbolTable::setSymbolVisibility(*copy.op, SymbolTable::Visibility::Private);
  if (function && !function.isExternal())
    copy.op.get()->removeAttr("llvm.emit_c_interface");
  return name;
}

LogicalResult ScratchModule::Exporter::renameForHost(Operation *user,
                                                     const Staged &holder) {
  Operation *source = scratch.users.lookup(user->getAttr(kUserAttrName));
  bool isFailed = false;
  Call call;
  renameUses(user, [&](SymbolRefAttr name) -> SymbolRefAttr {
    Operation *symbol = symbols.lookup(name.getRootReference());
    if (!symbol || !isa<FlatSymbolRefAttr>(name) || isFailed)
      return name;
    SymbolRefAttr renamed = nameOriginal(symbol, user, holder.table);
    if (getPath(symbol, user, holder.table))
      call.original = dyn_cast<CallOpInterface>(source);
    if (!renamed) {
      Staged *known = bySource.lookup({holder.table, symbol});
      FailureOr<StringAttr> brought =
          known ? SymbolTable::getSymbolName(*known->op)
                : bringAlong(symbol, user, holder);
      isFailed = failed(brought);
      renamed = isFailed ? name : SymbolRefAttr::get(*brought);
      // An op such as `func.constant` can name only a `func.func`.
      if (Staged *copy = bySource.lookup({holder.table, symbol});
          copy && !isa<func::CallOp, CustomCallOp>(user))
        copy->model = nullptr;
    }
    if (!isa<func::CallOp>(user))
      return renamed;
    // A `func.call` cannot hold a nested name.
    call.callee = renamed;
    return name;
  });
  if (source)
    user->removeAttr(kUserAttrName);
  if (call.callee) {
    auto mark = DistinctAttr::create(UnitAttr::get(user->getContext()));
    user->setAttr(kCallAttrName, mark);
    calls[mark] = call;
  }
  return failure(isFailed);
}

void ScratchModule::Exporter::restoreCall(func::CallOp op, Call call,
                                          Operation *table) {
  if (call.original)
    return convertLike(op, call.original, call.callee, table);
  op.setCalleeAttr(cast<FlatSymbolRefAttr>(call.callee));
  auto callee =
      cast<FunctionOpInterface>(lookUp(table, call.callee.getRootReference()));
  if (!isa<func::FuncOp>(*callee))
    convertLike(op, getCallOfKind(callee), call.callee, table);
}

/// Puts `symbol` in its table, and returns what it has become there.
Operation *ScratchModule::Exporter::place(Staged &symbol) {
  Block &block = symbol.table->getRegion(0).front();
  bool isTerminated =
      !block.empty() && block.back().hasTrait<OpTrait::IsTerminator>();
  Operation *op = symbol.op.release();
  block.getOperations().insert(std::prev(block.end(), isTerminated), op);
  if (symbol.model)
    op = convertLike(cast<func::FuncOp>(op), symbol.model);
  return byName[{symbol.table, SymbolTable::getSymbolName(op)}] = op;
}

/// Changes the host.
void ScratchModule::Exporter::commit() {
  SmallVector<Operation *> placed;
  for (Staged &symbol : staged) {
    if (auto function = dyn_cast<FunctionOpInterface>(*symbol.op)) {
      markInlinedOps(function);
      if (!symbol.isBody)
        copySubprogram(function);
    }
    placed.push_back(symbol.isBody ? *symbol.op : place(symbol));
  }
  for (auto [symbol, op] : llvm::zip(staged, placed))
    op->walk([&, table = symbol.table](func::CallOp call) {
      if (Attribute mark = call->removeAttr(kCallAttrName))
        restoreCall(call, calls.lookup(mark), table);
    });
  // The old bodies go last, since new calls are modelled on theirs.
  for (Staged &symbol : staged) {
    if (!symbol.isBody)
      continue;
    returnLike(symbol.op.get()->getRegion(0), symbol.model);
    symbol.model.getFunctionBody().takeBody(symbol.op.get()->getRegion(0));
  }
}

FailureOr<SmallVector<FunctionOpInterface>>
ScratchModule::Exporter::run(const Exports &exports) {
  for (StringAttr name : exports.added) {
    assert(!lookUp(scratch.home, name) && "the name is taken");
    stageNew(symbols.lookup(name), scratch.home, name, exports.model);
  }
  for (FunctionOpInterface function : exports.rewritten) {
    Operation *copy = symbols.lookup(scratch.copies.at({function, true}));
    assert(haveSameSignature(copy, function) && "only the body may change");
    staged.push_back(
        {copy->clone(), function->getParentOp(), function, /*isBody=*/true});
  }
  // The list grows meanwhile.
  bool isFailed = false;
  for (size_t next = 0; next < staged.size(); ++next)
    forEachUser(*staged[next].op, [&](Operation *user) {
      isFailed = isFailed || failed(renameForHost(user, staged[next]));
    });
  if (isFailed)
    return failure();
  commit();
  return llvm::map_to_vector(exports.added, [&](StringAttr name) {
    return cast<FunctionOpInterface>(lookUp(scratch.home, name));
  });
}

FailureOr<SmallVector<FunctionOpInterface>>
ScratchModule::exportToHost(const Exports &exports) {
  return Exporter(*this).run(exports);
}
