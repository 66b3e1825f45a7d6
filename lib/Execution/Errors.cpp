#include "tensorad/Execution/Errors.h"

namespace mlir::tad {

DiagnosticCollector::DiagnosticCollector(MLIRContext *context,
                                         llvm::SourceMgr *sources)
    : handler(sources ? *sources : ownSources, context, stream) {}

DiagnosticCollector::~DiagnosticCollector() { llvm::errs() << text; }

llvm::Error DiagnosticCollector::takeError() {
  return llvm::make_error<DiagnosticError>(std::exchange(text, {}));
}

} // namespace mlir::tad
