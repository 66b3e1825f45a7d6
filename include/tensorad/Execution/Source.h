// Reading programs, however their files were saved.

#ifndef TENSORAD_EXECUTION_SOURCE_H
#define TENSORAD_EXECUTION_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::tad {

/// MLIR's parser and passes recurse, so deeper input is refused.
constexpr unsigned maxNestingDepth = 1000;

/// Runs `body` on a stack that is deep enough for any input within that limit.
void runOnDeepStack(function_ref<void()> body);

/// The file as MLIR's parser needs it: bytecode as it is, and text as UTF-8
/// with no byte-order mark and with LF line ends. `-` is the standard input.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSource(StringRef path, const DialectRegistry &registry);

/// If the first error in `source` is a dialect that `registry` lacks, a note
/// that says what to do about it. Otherwise nothing.
std::string adviseOnDialects(llvm::MemoryBufferRef source,
                             const DialectRegistry &registry);

/// If the first error in `source` is a dialect that `registry` lacks, that
/// error with that note. Any other error is left for the parser to find.
llvm::Error checkDialects(llvm::MemoryBufferRef source,
                          const DialectRegistry &registry);

/// Reads, parses and verifies a program, and adds its text to `sources`.
llvm::Expected<OwningOpRef<ModuleOp>>
loadModule(StringRef path, MLIRContext &context, llvm::SourceMgr &sources);
/// The same for a file's contents.
llvm::Expected<OwningOpRef<ModuleOp>>
loadModule(std::unique_ptr<llvm::MemoryBuffer> file, MLIRContext &context,
           llvm::SourceMgr &sources);

} // namespace mlir::tad

#endif // TENSORAD_EXECUTION_SOURCE_H
