#include "tensorad/Arrays/Errors.h"

namespace mlir::tad {

llvm::Error prefixError(const llvm::Twine &subject, llvm::Error error) {
  return llvm::createStringError(subject + ": " + toString(std::move(error)));
}

std::string pluralize(size_t count, llvm::StringRef noun) {
  return (llvm::Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

} // namespace mlir::tad
