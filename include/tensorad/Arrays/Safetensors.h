// The safetensors format, in which models' weights are published.

#ifndef TENSORAD_ARRAYS_SAFETENSORS_H
#define TENSORAD_ARRAYS_SAFETENSORS_H

#include "tensorad/Arrays/Array.h"

namespace mlir::tad {

/// Whether `bytes` start as a safetensors file does.
bool isSafetensors(llvm::StringRef bytes);

/// Reads the tensor called `name`, or without a name the only one. A file does
/// not keep the order in which its tensors were saved.
llvm::Expected<Array> parseSafetensors(llvm::StringRef bytes,
                                       std::optional<llvm::StringRef> name);

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_SAFETENSORS_H
