// NumPy's file formats.

#ifndef TENSORAD_ARRAYS_NPY_H
#define TENSORAD_ARRAYS_NPY_H

#include "tensorad/Arrays/Array.h"

#include <vector>

namespace mlir::tad {

struct NamedArray {
  std::string name;
  Array array;
};

/// Reads versions 1 to 3, in either byte order and either memory order. The
/// opaque two-byte type, as which NumPy saves bfloat16, is read as that.
llvm::Expected<Array> parseNpy(StringRef bytes);

/// Reads an archive, compressed or not: `arr_0`, `arr_1` and so on, and then
/// the other arrays as they were saved. That is the order of `numpy.savez`'s
/// arguments. Folders, and the members that macOS adds, are skipped.
llvm::Expected<std::vector<NamedArray>> parseNpz(StringRef bytes);

/// Reads one array of an archive, whose other members may be anything.
llvm::Expected<Array> parseNpzMember(StringRef bytes, StringRef name);

/// The arrays of an `.npz` file, or the one nameless array of an `.npy` or
/// safetensors file. The contents tell which it is. `-` is the standard input.
llvm::Expected<std::vector<NamedArray>> readArrays(StringRef path);

/// NumPy has no bfloat16, so such an array is widened to float32.
llvm::Error writeNpy(raw_ostream &os, const Array &array);

/// Writes an uncompressed archive, of less than 4 GiB.
llvm::Error writeNpz(raw_ostream &os, ArrayRef<NamedArray> arrays);

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_NPY_H
