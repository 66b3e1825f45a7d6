// Advice for a program in a dialect that TensorAD does not link, such as
// StableHLO or torch-mlir's.

#ifndef TENSORAD_LIB_EXECUTION_DIALECTADVICE_H
#define TENSORAD_LIB_EXECUTION_DIALECTADVICE_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <string>

namespace mlir::tad {

/// Whether `error`, a message of MLIR's parser, is about such a dialect.
bool isUnknownDialectError(StringRef error);

/// How to turn `source`, which gave such an error, into a program that can be
/// read.
std::string getDialectAdvice(llvm::MemoryBufferRef source);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_DIALECTADVICE_H
