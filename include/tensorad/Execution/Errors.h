// MLIR's diagnostics as `llvm::Error`s, and how a tool reports an error.

#ifndef TENSORAD_EXECUTION_ERRORS_H
#define TENSORAD_EXECUTION_ERRORS_H

#include "tensorad/Arrays/Errors.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::tad {

/// An error whose message is complete: `file:1:2: error: ...`, and any notes.
class DiagnosticError : public llvm::ErrorInfo<DiagnosticError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
  explicit DiagnosticError(StringRef text) : text(text.rtrim()) {}
  void log(raw_ostream &os) const override { os << text; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  std::string text;
};

/// Collects a context's diagnostics while it lives. What has not become an
/// error by then, warnings and remarks, goes to the standard error stream.
class DiagnosticCollector {
public:
  /// Source lines are quoted from `sources`, or else from the files.
  explicit DiagnosticCollector(MLIRContext *context,
                               llvm::SourceMgr *sources = nullptr);
  ~DiagnosticCollector();

  /// Everything so far, as a `DiagnosticError`.
  llvm::Error takeError();

private:
  std::string text;
  llvm::raw_string_ostream stream{text};
  llvm::SourceMgr ownSources;
  SourceMgrDiagnosticHandler handler;
};

/// Runs the body of a tool's `main` on a stack that is deep enough for any
/// input within the nesting limit, prints its error, and gives the exit status.
/// What would make LLVM abort, such as a lack of memory, exits with 1 instead.
int runTool(StringRef name, function_ref<llvm::Error()> body);

} // namespace mlir::tad

#endif // TENSORAD_EXECUTION_ERRORS_H
