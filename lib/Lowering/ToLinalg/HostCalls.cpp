#include "HostCalls.h"
#include "Dialect/Transforms/Scratch/HostOps.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tad;

LogicalResult tad::lowerCustomCallsOfHostFunctions(ModuleOp module) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, func::FuncOp> copies;
  SmallVector<CustomCallOp> pending;
  auto collect = [&](CustomCallOp op) { pending.push_back(op); };
  module.walk(collect);
  while (!pending.empty()) {
    CustomCallOp op = pending.pop_back_val();
    auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
        op, op.getCalleeAttr());
    if (!callee || isa<func::FuncOp>(*callee))
      continue;
    if (CallOpInterface model = findCallOfKind(module, callee)) {
      auto call = IRRewriter(op).replaceOpWithNewOp<func::CallOp>(
          op, op.getCalleeAttr(), op.getResultTypes(), op.getArguments());
      convertLike(call, model, call.getCalleeAttr(), callee->getParentOp());
      continue;
    }
    if (callee.isExternal())
      return op.emitOpError("cannot be lowered: no op of the module shows how "
                            "to call the external '")
             << callee->getName() << "' " << op.getCalleeAttr();
    func::FuncOp &copy = copies[callee];
    if (!copy) {
      IRMapping mapping;
      copy = copyAsFunc(callee, mapping);
      symbols.getSymbolTable(callee->getParentOp()).insert(copy);
      copy.walk(collect);
    }
    op.setCallee(copy.getSymName());
  }
  return success();
}
