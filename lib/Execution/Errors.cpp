#include "tensorad/Execution/Errors.h"

namespace mlir::tad {

llvm::Error prefixError(const Twine &subject, llvm::Error error) {
  return llvm::createStringError(subject + ": " + toString(std::move(error)));
}

std::string pluralize(size_t count, StringRef noun) {
  return (Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

DiagnosticCollector::DiagnosticCollector(MLIRContext *context,
                                         llvm::SourceMgr *sources)
    : handler(sources ? *sources : ownSources, context, stream) {}

DiagnosticCollector::~DiagnosticCollector() { llvm::errs() << text; }

llvm::Error DiagnosticCollector::takeError() {
  return llvm::make_error<DiagnosticError>(std::exchange(text, {}));
}

} // namespace mlir::tad
