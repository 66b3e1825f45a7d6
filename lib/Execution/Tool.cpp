// Makes every failure of a tool one message and exit status 1.

#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Source.h"

#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdlib>

namespace mlir::tad {

/// Removes the temporary files and exits. It must not allocate.
[[noreturn]] static void exitWithError(void *name, const char *reason, bool) {
  llvm::errs() << *static_cast<StringRef *>(name) << ": error: " << reason
               << "\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

int runTool(StringRef name, function_ref<llvm::Error()> body) {
  // Exceeding the limit on file sizes is then a write error, and not a signal.
  std::signal(SIGXFSZ, SIG_IGN);
  // If a standard stream is closed, an output file would get its descriptor,
  // and then the text that is meant for the stream.
  (void)llvm::sys::Process::FixupStandardFileDescriptors();
  llvm::ScopedFatalErrorHandler fatalErrors(exitWithError, &name);
  llvm::install_bad_alloc_error_handler(
      [](void *tool, const char *, bool) {
        exitWithError(tool, "out of memory", false);
      },
      &name);

  int status = 0;
  auto report = [&](const llvm::ErrorInfoBase &error) {
    status = 1;
    if (!error.isA<DiagnosticError>())
      llvm::errs() << name << ": error: ";
    if (std::string message = error.message(); !message.empty())
      llvm::errs() << message << "\n";
  };
  runOnDeepStack([&] { handleAllErrors(body(), report); });
  llvm::remove_bad_alloc_error_handler();
  return status;
}

} // namespace mlir::tad
