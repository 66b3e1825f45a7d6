// Identifies equal kernels, so that each is compiled once.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELKEY_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELKEY_H

#include "LoopNest.h"
#include "llvm/ADT/FoldingSet.h"

namespace mlir::tad::cpu {

/// Everything that the code of a kernel depends on. Kernels with equal keys are
/// interchangeable.
using KernelKey = llvm::FoldingSetNodeID;

/// The key of the kernel for `nest`. It covers the sizes, the strides, the body
/// and the constants, but not which SSA values are passed as arguments.
KernelKey getKernelKey(const LoopNest &nest);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_KERNELKEY_H
