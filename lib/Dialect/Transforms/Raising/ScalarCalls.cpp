// A nest often calls a small function of scalars, such as a potential. A kernel
// can hold its body, but not the call.

#include "Dialect/Analysis/Walk.h"
#include "Nest.h"
#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad::raising {

/// Whether `call` comes to arithmetic on scalars. `budget` is how many more ops
/// that may be, which also ends a recursion.
static bool isArithmetic(func::CallOp call, SymbolTableCollection &symbols,
                         int &budget) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (!callee || !callee.getBody().hasOneBlock() || callee.getNoInline() ||
      call.getNoInline() ||
      callee->getParentOp() != call->getParentOfType<ModuleOp>())
    return false;
  return !anyNested(callee, [&](Operation *op) {
    if (--budget < 0 ||
        isa<scf::ForOp, tensor::ExtractOp, tensor::InsertOp>(op))
      return true;
    if (auto inner = dyn_cast<func::CallOp>(op))
      return !isArithmetic(inner, symbols, budget);
    return op != callee && !isa<func::ReturnOp>(op) && !isSupported(op);
  });
}

void inlineScalarCalls(func::FuncOp function, SymbolTableCollection &symbols) {
  constexpr int kMaxOps = 200;
  DenseSet<Operation *> accessingLoops;
  function.walk([&](Operation *op) {
    if (isa<tensor::ExtractOp, tensor::InsertOp>(op))
      accessingLoops.insert(op->getParentOfType<scf::ForOp>());
  });
  accessingLoops.erase(nullptr);
  for (bool changed = true; std::exchange(changed, false);) {
    function.walk([&](func::CallOp call) {
      int budget = kMaxOps;
      if (!accessingLoops.contains(call->getParentOfType<scf::ForOp>()) ||
          !isArithmetic(call, symbols, budget))
        return;
      OpBuilder builder(call);
      call->replaceAllUsesWith(
          inlineBody(builder,
                     symbols.lookupNearestSymbolFrom<func::FuncOp>(
                         call, call.getCalleeAttr()),
                     call.getOperands()));
      call.erase();
      changed = true;
    });
  }
}

} // namespace mlir::tad::raising
