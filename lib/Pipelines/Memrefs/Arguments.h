// When the memrefs that a function takes and returns become tensors.

#ifndef TENSORAD_LIB_PIPELINES_MEMREFS_ARGUMENTS_H
#define TENSORAD_LIB_PIPELINES_MEMREFS_ARGUMENTS_H

#include "tensorad/Dialect/Transforms/BuffersToTensors.h"
#include "tensorad/Pipelines/Derive.h"

namespace mlir::tad {

bool hasMemrefInSignature(FunctionOpInterface function);
bool takesPointer(FunctionOpInterface function);

/// Whether the derivative that `options` ask for starts or ends in the memory
/// of a pointer argument. Any other keeps its pointers.
bool needsPointersLifted(func::FuncOp primal, const DeriveOptions &options);

/// Whether `options` ask for a derivative of the function on tensors that
/// `primal` means. Where `primal` has that derivative as it stands, the
/// derivative keeps its memrefs and its effects on them.
bool needsTensorFunction(func::FuncOp primal, const DeriveOptions &options);

/// `addTensorFunction`, for a function of a scratch module.
FailureOr<TensorFunction> liftArguments(func::FuncOp function,
                                        bool liftsPointers);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_MEMREFS_ARGUMENTS_H
