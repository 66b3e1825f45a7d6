// Sparsity does not cross a function boundary, so the calls that take or return
// the type of a sparse table are inlined first.

#include "Sparsifier.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
class TableInliner {
public:
  explicit TableInliner(Operation *symbolTable) : symbols(symbolTable) {
    symbolTable->walk([&](Operation *op) {
      auto scatter = dyn_cast<ScatterAddOp>(op);
      if (isa<UnpackRowsOp>(op))
        tables.insert(op->getOperand(0).getType());
      else if (isa<SparseRowsOp>(op) ||
               (scatter && scatter.getIndices().size() == 1))
        tables.insert(op->getResult(0).getType());
    });
  }

  void inlineInto(FunctionOpInterface function) {
    if (tables.empty() || !isDone.try_emplace(function, false).second)
      return;
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) {
      auto isTable = [&](Type type) { return tables.contains(type); };
      if (llvm::any_of(call.getOperandTypes(), isTable) ||
          llvm::any_of(call.getResultTypes(), isTable))
        calls.push_back(call);
    });
    for (func::CallOp call : calls)
      tryToInline(call);
    isDone[function] = true;
  }

  /// Erases the private functions that inlining has left without a caller.
  void eraseUncalled() {
    for (func::FuncOp callee : llvm::reverse(inlined))
      if (callee.isPrivate() &&
          SymbolTable::symbolKnownUseEmpty(callee, symbols.getOp()))
        symbols.erase(callee);
  }

private:
  void tryToInline(func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || !callee.getBody().hasOneBlock())
      return;
    inlineInto(callee);
    // A callee that is still being processed is part of a recursion.
    InlinerInterface inliner(call.getContext());
    if (!isDone[callee] ||
        failed(inlineCall(inliner, InlinerConfig().getCloneCallback(), call,
                          callee, &callee.getBody())))
      return;
    call.erase();
    inlined.insert(callee);
  }

  SymbolTable symbols;
  DenseSet<Type> tables;
  /// Has an entry for each function that has been entered.
  DenseMap<Operation *, bool> isDone;
  llvm::SetVector<func::FuncOp> inlined;
};
} // namespace

void tad::inlineCallsOnTables(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!op->hasTrait<OpTrait::SymbolTable>())
      return;
    TableInliner inliner(op);
    for (auto function : op->getRegion(0).getOps<FunctionOpInterface>())
      inliner.inlineInto(function);
    inliner.eraseUncalled();
  });
}
