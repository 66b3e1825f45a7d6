#include "Borrowing.h"
#include "Descriptors.h"
#include "tensorad/Runtime/Descriptor.h"

namespace mlir::tad {
using namespace tensorad::runtime;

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
