// From a function on tensors to an object file.

#ifndef TENSORAD_LIB_EXECUTION_CODEGEN_H
#define TENSORAD_LIB_EXECUTION_CODEGEN_H

#include "tensorad/Execution/Executable.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tad {

/// The usual name of the one symbol that an object defines, an `EntryPoint`.
constexpr StringRef entryPointName = "tensorad_entry";

struct ObjectFile {
  std::unique_ptr<llvm::MemoryBuffer> bytes;
  /// The external functions that the code calls, but for LLVM's own helpers.
  std::vector<std::string> imports;

  /// The paths of SLEEF and of OpenMP, as far as the code calls them.
  std::vector<std::string> getSupportLibraries() const;
};

llvm::Expected<ObjectFile> generateObject(func::FuncOp function,
                                          const CompileOptions &options,
                                          StringRef entryName = entryPointName);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_CODEGEN_H
