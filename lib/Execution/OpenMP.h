// Starts OpenMP for compiled code, safely and no sooner than it is needed.

#ifndef TENSORAD_LIB_EXECUTION_OPENMP_H
#define TENSORAD_LIB_EXECUTION_OPENMP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/DynamicLibrary.h"

namespace mlir::tad {

/// Prepares for code whose imports are `symbols`, if they include OpenMP's. A
/// malformed `OMP_NUM_THREADS` is replaced, and one import may be redirected so
/// that the first parallel kernel starts the library. If one of the user's
/// `libraries` brings GCC's OpenMP, the code runs on that instead.
void prepareOpenMP(llvm::StringMap<void *> &symbols,
                   llvm::MutableArrayRef<llvm::sys::DynamicLibrary> libraries);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_OPENMP_H
