// Runs compiled code's parallel loops on the threads of GCC's OpenMP, which a
// host such as PyTorch already has. Idle threads of either library spin, so two
// pools would take the cores from each other.

#ifndef TENSORAD_LIB_EXECUTION_GNUOPENMP_H
#define TENSORAD_LIB_EXECUTION_GNUOPENMP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/DynamicLibrary.h"

namespace mlir::tad {

/// If the first OpenMP in `libraries` is GCC's, redirects to it the imports of
/// LLVM's in `symbols`. It does nothing, and returns false, unless it can
/// redirect all of them.
bool redirectToGnuOpenMP(
    llvm::StringMap<void *> &symbols,
    llvm::MutableArrayRef<llvm::sys::DynamicLibrary> libraries);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_GNUOPENMP_H
