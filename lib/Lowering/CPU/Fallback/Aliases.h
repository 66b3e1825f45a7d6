// Which tensors of a fallback share their memory. A tensor crosses the call as
// a row-major buffer, so a view or an updated tensor that crosses it unnoticed
// is copied, though the fallback may touch only a few of its elements.

#ifndef TENSORAD_LIB_LOWERING_CPU_FALLBACK_ALIASES_H
#define TENSORAD_LIB_LOWERING_CPU_FALLBACK_ALIASES_H

#include "Outlining.h"

namespace mlir::tad::cpu {

/// The tensor from before `range` that `result` is an updated version of, with
/// the same type and sizes. Null if there is none.
Value findDestination(Value result, OpRange range);

/// Whether `tensor` may be large, and is in memory that a fallback which starts
/// at `first` could not return: a part of another tensor, or a memref.
bool isLargeView(Value tensor, Operation *first);

/// Clones to the start of `range` the ops that give it large slices which a
/// call would copy, so that it takes their sources instead. Returns the longer
/// range.
OpRange sinkSlices(OpRange range);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_FALLBACK_ALIASES_H
