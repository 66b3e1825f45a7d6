#include "tensorad/Execution/Errors.h"

#include "llvm/Support/thread.h"

#include <csignal>

namespace mlir::tad {

llvm::Error prefixError(const Twine &subject, llvm::Error error) {
  return llvm::createStringError(subject + ": " + toString(std::move(error)));
}

DiagnosticCollector::DiagnosticCollector(MLIRContext *context,
                                         llvm::SourceMgr *sources)
    : handler(sources ? *sources : ownSources, context, stream) {}

DiagnosticCollector::~DiagnosticCollector() { llvm::errs() << text; }

llvm::Error DiagnosticCollector::takeError() {
  return llvm::make_error<DiagnosticError>(std::exchange(text, {}));
}

int runTool(StringRef name, function_ref<llvm::Error()> body) {
  // A limit on the size of files is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  int status = 0;
  auto report = [&](const llvm::ErrorInfoBase &error) {
    status = 1;
    if (!error.isA<DiagnosticError>())
      llvm::errs() << name << ": error: ";
    if (std::string message = error.message(); !message.empty())
      llvm::errs() << message << "\n";
  };
  constexpr std::optional<unsigned> stackBytes = 256U << 20;
  llvm::thread(stackBytes, [&] { handleAllErrors(body(), report); }).join();
  return status;
}

} // namespace mlir::tad
