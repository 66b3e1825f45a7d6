// What an `MlirTadCompileOptions` holds.

#ifndef TENSORAD_LIB_CAPI_EXECUTION_OPTIONS_H
#define TENSORAD_LIB_CAPI_EXECUTION_OPTIONS_H

#include "tensorad-c/Execution.h"
#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// The options as the host gave them. A setter has no context to report to, so
/// they are checked in compiling.
struct HostOptions {
  static HostOptions &unwrap(MlirTadCompileOptions options) {
    return *static_cast<HostOptions *>(options.ptr);
  }
  /// Fails on a value that is out of range.
  llvm::Expected<CompileOptions> getCompileOptions() const;

  int optLevel = 2;
  int threads = 1;
  int strongZeros = MlirTadStrongZerosOn;
  bool borrowsResults = false;
  std::vector<std::string> derivatives;
  /// The options that need no check.
  CompileOptions rest;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_CAPI_EXECUTION_OPTIONS_H
