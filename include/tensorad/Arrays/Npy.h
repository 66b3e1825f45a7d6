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
llvm::Expected<Array> parseNpy(llvm::StringRef bytes);

/// Reads an archive, compressed or not: `arr_0`, `arr_1` and so on, and then
/// the other arrays as they were saved. That is the order of `numpy.savez`'s
/// arguments. Folders, and the members that macOS adds, are skipped.
llvm::Expected<std::vector<NamedArray>> parseNpz(llvm::StringRef bytes);

/// Reads one array of an archive, whose other members may be anything.
llvm::Expected<Array> parseNpzMember(llvm::StringRef bytes,
                                     llvm::StringRef name);

/// NumPy has no bfloat16, so such an array is widened to float32.
llvm::Error writeNpy(llvm::raw_ostream &os, const Array &array);

/// Writes an uncompressed archive, of less than 4 GiB.
llvm::Error writeNpz(llvm::raw_ostream &os, llvm::ArrayRef<NamedArray> arrays);

} // namespace mlir::tad

#endif // TENSORAD_ARRAYS_NPY_H
