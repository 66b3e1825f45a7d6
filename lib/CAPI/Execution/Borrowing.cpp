#include "Borrowing.h"
#include "Descriptors.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Runtime/Descriptor.h"

namespace mlir::tad {
using namespace tensorad::runtime;

/// Makes every user of `function`, itself included, name a copy of it.
static void redirectUsersToCopy(func::FuncOp function) {
  Operation *module = function->getParentOp();
  StringAttr copy = SymbolTable(module).insert(function.clone());
  // It fails only on an unknown op, and the verifier then finds what is left.
  (void)SymbolTable::replaceAllSymbolUses(function, copy, module);
}

SmallVector<BorrowedResult> removeBorrowedResults(func::FuncOp function,
                                                  ArrayRef<unsigned> written) {
  if (!function.getBody().hasOneBlock())
    return {};
  auto exit = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!exit)
    return {};
  SmallVector<BorrowedResult> borrowed;
  BitVector isBorrowed(exit.getNumOperands());
  for (OpOperand &result : exit->getOpOperands().drop_back(written.size())) {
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

llvm::Error callWithBorrowing(const Executable &executable,
                              ArrayRef<unsigned> written,
                              ArrayRef<BorrowedResult> borrowed,
                              void *const *arguments,
                              ArrayRef<void *> results) {
  if (borrowed.empty())
    return callOnDescriptors(executable, written, arguments, results.data());
  SmallVector<void *, 32> computed(results);
  // The host may have a result written over the descriptor of an argument.
  SmallVector<SmallVector<int64_t, 11>, 8> descriptors;
  for (auto [result, argument] : llvm::reverse(borrowed)) {
    computed.erase(computed.begin() + result);
    const auto *fields = static_cast<const int64_t *>(arguments[argument]);
    size_t rank =
        executable.getSignature().arguments[argument].type.shape.size();
    // The call refuses a null argument.
    descriptors.emplace_back(
        ArrayRef(fields, fields ? getNumDescriptorFields(rank) : 0));
  }
  if (llvm::Error error =
          callOnDescriptors(executable, written, arguments, computed.data()))
    return error;
  for (auto [entry, fields] :
       llvm::zip_equal(llvm::reverse(borrowed), descriptors)) {
    fields[blockField] = 0;
    if (void *place = results[entry.result])
      llvm::copy(fields, static_cast<int64_t *>(place));
  }
  return llvm::Error::success();
}

} // namespace mlir::tad
