// Compiling ahead of time, for a caller in C.

#ifndef TENSORAD_EXECUTION_EMIT_H
#define TENSORAD_EXECUTION_EMIT_H

#include "tensorad/Execution/Executable.h"
#include "tensorad/Execution/Files.h"
#include "tensorad/Pipelines/Differentiate.h"

namespace mlir::tad {

/// Adds to `files` a shared library or an object, as `path` ends in `.so` or in
/// `.o`, and its C header, which has `.h` in place of that. The library holds
/// `function` and the runtime. Linking takes a C compiler: `$CC`, or else `cc`.
llvm::Error emitLibrary(func::FuncOp function, StringRef path,
                        const CompileOptions &options, OutputFiles &files);

/// The same for a function of any kind. A memref becomes a pointer to its
/// elements, which the C function updates in place.
llvm::Error emitLibrary(FunctionOpInterface function, StringRef path,
                        const CompileOptions &options, OutputFiles &files);

/// The same for both functions of a pair. The header hides the residuals behind
/// a handle, since their number and types are the compiler's choice.
llvm::Error emitLibrary(const SplitPair &pair, StringRef path,
                        const CompileOptions &options, OutputFiles &files);

} // namespace mlir::tad

#endif // TENSORAD_EXECUTION_EMIT_H
