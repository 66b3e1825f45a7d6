// Links an object file into this process.

#ifndef TENSORAD_LIB_EXECUTION_JIT_H
#define TENSORAD_LIB_EXECUTION_JIT_H

#include "CodeGen.h"

namespace mlir::tad {

struct LoadedCode {
  EntryPoint entry = nullptr;
  /// Keeps the code and its libraries in memory.
  std::shared_ptr<void> owner;
};

/// Resolves imports from the runtime, the symbols and libraries of `options`,
/// SLEEF, OpenMP and the process, in that order.
llvm::Expected<LoadedCode> loadObject(ObjectFile object,
                                      const CompileOptions &options);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_JIT_H
