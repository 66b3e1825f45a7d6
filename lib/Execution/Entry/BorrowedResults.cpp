#include "BorrowedResults.h"
#include "tensorad/Dialect/Ops.h"

namespace mlir::tad {

/// Makes every user of `function`, itself included, name a copy of it.
static void redirectUsersToCopy(func::FuncOp function) {
  Operation *module = function->getParentOp();
  StringAttr copy = SymbolTable(module).insert(function.clone());
  // It fails only on an unknown op, and the verifier then finds what is left.
  (void)SymbolTable::replaceAllSymbolUses(function, copy, module);
}

SmallVector<BorrowedResult> removeBorrowedResults(func::FuncOp function,
                                                  ArrayRef<unsigned> written,
                                                  unsigned first) {
  if (!function.getBody().hasOneBlock())
    return {};
  auto exit = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!exit)
    return {};
  SmallVector<BorrowedResult> borrowed;
  BitVector isBorrowed(exit.getNumOperands());
  for (OpOperand &result :
       exit->getOpOperands().drop_front(first).drop_back(written.size())) {
    auto argument = dyn_cast<BlockArgument>(result.get());
    if (!argument || !isa<RankedTensorType>(argument.getType()) ||
        llvm::is_contained(written, argument.getArgNumber()) ||
        function.getArgAttr(argument.getArgNumber(),
                            TadDialect::kDonatedAttrName))
      continue;
    borrowed.push_back({result.getOperandNumber(), argument.getArgNumber()});
    isBorrowed.set(result.getOperandNumber());
  }
  redirectUsersToCopy(function);
  exit->eraseOperands(isBorrowed);
  (void)function.eraseResults(isBorrowed);
  return borrowed;
}

} // namespace mlir::tad
