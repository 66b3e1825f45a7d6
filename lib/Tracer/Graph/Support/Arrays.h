// The tracer's types and buffers as those of TensorAD::Arrays, which reads,
// writes and prints their elements.

#ifndef TENSORAD_LIB_TRACER_GRAPH_SUPPORT_ARRAYS_H
#define TENSORAD_LIB_TRACER_GRAPH_SUPPORT_ARRAYS_H

#include "Buffer.h"
#include "tensorad/Arrays/Array.h"

namespace tensorad::detail {

const mlir::tad::ElementInfo &getElementInfo(DType dtype);
/// Nothing if the tracer lacks that type.
std::optional<DType> fromArrayDType(mlir::tad::DType dtype);

/// An array over the elements of `data`, which must outlive it.
mlir::tad::Array viewAsArray(const Type &type, const Buffer &data);

/// Throws `error`, if it is one, as a misuse of the current operation.
void orThrow(llvm::Error error);

template <typename T>
T orThrow(llvm::Expected<T> result) {
  orThrow(result.takeError());
  return std::move(*result);
}

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_SUPPORT_ARRAYS_H
