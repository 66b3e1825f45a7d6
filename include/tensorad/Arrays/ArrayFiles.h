// Reading a file of arrays in any format. `Npy.h` declares `readArrays`, for
// all the arrays of a file. In each, `-` is the standard input.

#ifndef TENSORAD_ARRAYS_ARRAYFILES_H
#define TENSORAD_ARRAYS_ARRAYFILES_H

#include "tensorad/Arrays/Npy.h"

namespace mlir::tad {

/// The array called `name` in an `.npz` or safetensors file.
llvm::Expected<Array> readNamedArray(StringRef path, StringRef name);

/// A file that holds nothing but little-endian, row-major elements.
llvm::Expected<Array> readRawArray(StringRef path, const ArrayType &type);

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_ARRAYFILES_H
