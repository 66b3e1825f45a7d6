#include "SharedCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tad::cpu {

/// A function with up to this many scalar transcendentals keeps them inline.
constexpr size_t maxInline = 48;

void shareScalarTranscendentals(ModuleOp module, SymbolTable &symbols,
                                Explainer explain) {
  DenseMap<std::pair<OperationName, Type>, func::FuncOp> callees;
  for (func::FuncOp caller : llvm::to_vector(module.getOps<func::FuncOp>())) {
    SmallVector<Operation *> ops;
    caller.walk([&](Operation *op) {
      if (isa<math::ExpOp, math::Log1pOp, math::TanhOp, math::SinOp,
              math::CosOp>(op) &&
          isa<FloatType>(op->getResult(0).getType()))
        ops.push_back(op);
    });
    if (ops.size() <= maxInline)
      continue;
    explain(caller.getLoc(),
            "calls one copy of each polynomial: it has {0} on scalars, and up "
            "to {1} stay inline",
            ops.size(), maxInline);
    for (Operation *op : ops) {
      Type type = op->getResult(0).getType();
      ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
      func::FuncOp &callee = callees[{op->getName(), type}];
      if (!callee) {
        callee = func::FuncOp::create(b.getLoc(), op->getName().getStringRef(),
                                      b.getFunctionType(type, type));
        callee.setPrivate();
        symbols.insert(callee);
        b.setInsertionPointToEnd(callee.addEntryBlock());
        Operation *inner = b.clone(*op);
        inner->setOperands(callee.getArguments());
        func::ReturnOp::create(b, inner->getResults());
      }
      b.setInsertionPoint(op);
      op->replaceAllUsesWith(
          func::CallOp::create(b, callee, op->getOperands()));
      op->erase();
    }
  }
}

} // namespace mlir::tad::cpu
