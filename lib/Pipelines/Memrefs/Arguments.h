// When the memrefs that a function takes and returns become tensors.

#ifndef TENSORAD_LIB_PIPELINES_MEMREFS_ARGUMENTS_H
#define TENSORAD_LIB_PIPELINES_MEMREFS_ARGUMENTS_H

#include "tensorad/Dialect/Transforms/BuffersToTensors.h"
#include "tensorad/Pipelines/Derive.h"

namespace mlir::tad {

bool hasMemrefInSignature(FunctionOpInterface function);

/// Whether `options` ask for a derivative of the function on tensors that
/// `primal` means. Where `primal` has that derivative as it stands, the
/// derivative keeps its memrefs and its effects on them.
bool needsTensorFunction(func::FuncOp primal, const DeriveOptions &options);

/// `addTensorFunction`, for a function of a scratch module.
FailureOr<TensorFunction> liftArguments(func::FuncOp function);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_MEMREFS_ARGUMENTS_H
