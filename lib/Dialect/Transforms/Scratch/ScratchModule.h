// A module in which passes can work on copies of a host's functions, so that
// the host's own ops stay as they are.
//
// The engines know one symbol table and the ops of `func`. So the copies of
// functions of any kind, from any depth, stand side by side as `func.func`s:
//
//   module @lib { host.func @g(...) }        func.func @lib.g(...)
//   host.func @f(...) {                  ->  func.func @f(...) {
//     host.call @lib::@g(...)                  call @lib.g(...)
//
// Exporting a function undoes this.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_SCRATCHMODULE_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_SCRATCHMODULE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

class ScratchModule {
public:
  /// `root` holds all that is imported. The copies of the symbols of `home`, a
  /// symbol table, keep their names.
  ScratchModule(Operation *root, Operation *home);

  ModuleOp get() { return *module; }
  OwningOpRef<ModuleOp> release() { return std::move(module); }

  /// False if some op is no longer in the surroundings that its verifier may
  /// expect: a function of its own dialect, or a nest of symbol tables.
  bool isVerifiable() const { return !hasMovedOps; }

  /// Keeps copies from getting `names`, which new functions will have.
  void reserve(ArrayRef<StringAttr> names) {
    for (StringAttr name : names)
      originals[name] = nullptr;
  }

  /// Copies `function` and what it names, however indirectly. The copy is
  /// public, so no pass erases it. Import everything before changing anything.
  FailureOr<func::FuncOp> import(FunctionOpInterface function);

  /// Imports each of `functions`, and those of their callers that may pass two
  /// names for the same memory, which an alias analysis has to see.
  FailureOr<SmallVector<func::FuncOp>>
  importWithCallers(ArrayRef<FunctionOpInterface> functions);

  struct Exports {
    /// New functions, which go to the end of `home` under their names.
    ArrayRef<StringAttr> added = {};
    /// What these should be like, if not `func.func`s.
    FunctionOpInterface model = nullptr;
    /// Functions that were imported, and get the bodies of their copies.
    ArrayRef<FunctionOpInterface> rewritten = {};
  };

  /// Changes the host, and returns the functions that were to be added. These
  /// use the host's own symbols where they can name them, and else private
  /// copies. A failure changes nothing.
  FailureOr<SmallVector<FunctionOpInterface>> exportToHost(const Exports &);

private:
  class Exporter;
  struct CopiedOp {
    Operation *original, *copy;
    bool isInFunc;
  };

  /// On a copied op whose way of naming a symbol has changed: its key in
  /// `users`.
  static constexpr StringLiteral kUserAttrName = "tad_user";

  /// The name of the copy of `symbol`, which is a `func.func` if `asFunc`.
  StringAttr copySymbol(Operation *symbol, bool asFunc);
  StringAttr chooseName(Operation *symbol);
  void importUses(CopiedOp op);
  void importPossibleCallees(CallOpInterface call);
  void importCallers(ArrayRef<FunctionOpInterface> functions);
  void importPending();

  Operation *root, *home;
  OwningOpRef<ModuleOp> module;
  SymbolTableCollection hostSymbols;
  bool hasMovedOps = false;

  /// Passes may erase or replace a copy, so each is known by its name.
  DenseMap<std::pair<Operation *, /*asFunc*/ unsigned>, StringAttr> copies;
  DenseMap<StringAttr, Operation *> originals;
  /// The copies that still use the host's names.
  SmallVector<CopiedOp> pending;
  /// The originals of the marked ops, and how each named a copy's original.
  DenseMap<Attribute, Operation *> users;
  DenseMap<std::pair<Operation *, StringAttr>, SymbolRefAttr> paths;
};

/// The functions in `root`, however deep, that hold level ops.
SmallVector<FunctionOpInterface> findFunctionsWithLevels(Operation *root);

/// The symbol table in which `op` stands, however deep.
inline Operation *getEnclosingTable(Operation *op) {
  return op->getParentWithTrait<OpTrait::SymbolTable>();
}

/// Calls `visit` at each op in `symbol` whose names are looked up in the table
/// that `symbol` stands in.
void forEachUser(Operation *symbol, function_ref<void(Operation *)> visit);

/// Replaces each name that `user` holds by what `rename` gives for it.
void renameUses(Operation *user,
                function_ref<SymbolRefAttr(SymbolRefAttr)> rename);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_SCRATCHMODULE_H
