#include "PlainFunctions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

// Many hosts leave out the trait `ReturnLike`, so it only tells a return from
// an op such as `llvm.unreachable`.
SmallVector<Operation *> tad::getReturns(FunctionOpInterface function) {
  SmallVector<Operation *> exits, marked;
  for (Block &block : function.getFunctionBody()) {
    if (!block.mightHaveTerminator() || !block.hasNoSuccessors() ||
        !llvm::equal(block.back().getOperandTypes(), function.getResultTypes()))
      continue;
    exits.push_back(&block.back());
    if (block.back().hasTrait<OpTrait::ReturnLike>())
      marked.push_back(&block.back());
  }
  return marked.empty() ? exits : marked;
}

bool tad::isPlainFunction(FunctionOpInterface function) {
  if (isa<func::FuncOp>(*function) || function.isExternal())
    return true;
  SetVector<Value> captured;
  if (!function->hasTrait<OpTrait::IsIsolatedFromAbove>())
    getUsedValuesDefinedAbove(function->getRegions(), captured);
  return captured.empty() && function->getNumRegions() == 1 &&
         llvm::equal(function.front().getArgumentTypes(),
                     function.getArgumentTypes()) &&
         !getReturns(function).empty();
}
