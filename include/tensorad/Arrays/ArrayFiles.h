// Reading a file of arrays in any format. The path `-` is the standard input.

#ifndef TENSORAD_ARRAYS_ARRAYFILES_H
#define TENSORAD_ARRAYS_ARRAYFILES_H

#include "tensorad/Arrays/Npy.h"

namespace mlir::tad {

/// The arrays of an `.npz` file, or the one nameless array of an `.npy` or
/// safetensors file. The contents tell which it is.
llvm::Expected<std::vector<NamedArray>> readArrays(llvm::StringRef path);

/// The array called `name` in an `.npz` or safetensors file.
llvm::Expected<Array> readNamedArray(llvm::StringRef path,
                                     llvm::StringRef name);

/// A file that holds nothing but little-endian, row-major elements.
llvm::Expected<Array> readRawArray(llvm::StringRef path, const ArrayType &type);

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_ARRAYFILES_H
