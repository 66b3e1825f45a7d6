// What `--input` and `--output` mean.

#ifndef TENSORAD_TOOLS_TENSOR_RUN_VALUES_H
#define TENSORAD_TOOLS_TENSOR_RUN_VALUES_H

#include "tensorad/Arrays/Files.h"
#include "tensorad/Execution/Executable.h"

namespace mlir::tad {

/// The arguments that the `--input` flags stand for.
llvm::Expected<SmallVector<Array>> readInputs(ArrayRef<std::string> flags,
                                              const Signature &signature);

/// Succeeds if the `--output` flags suit the function's results.
llvm::Error checkOutputs(ArrayRef<std::string> flags,
                         const Signature &signature);

/// Warns of each output whose extension is that of another format.
void warnOfMisleadingNames(ArrayRef<std::string> flags);

/// Sends each result where its flag says: to `files`, or as text to `printed`.
llvm::Error addOutputs(ArrayRef<std::string> flags, ArrayRef<Array> results,
                       OutputFiles &files, raw_ostream &printed);

} // namespace mlir::tad

#endif // TENSORAD_TOOLS_TENSOR_RUN_VALUES_H
