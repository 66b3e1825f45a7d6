// Undoes LLVM's vectorizers.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_SCALARIZE_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_SCALARIZE_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tad {

/// Repeats each op of the LLVM dialect on vectors for each lane, and passes
/// lanes between blocks. `isElementwise` says which ops mean the same on
/// scalars. An op that needs a vector whole gets it put together again.
///
///   %v = llvm.load %p : vector<2xf64>        %v0 = llvm.load %p : f64
///                                       ->   %v1 = llvm.load %p[1] : f64
///   %w = llvm.fmul %v, %v                    %w0 = llvm.fmul %v0, %v0
///                                            %w1 = llvm.fmul %v1, %v1
void scalarizeLLVMVectors(FunctionOpInterface function,
                          function_ref<bool(Operation *)> isElementwise);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_LIFTING_SCALARIZE_H
