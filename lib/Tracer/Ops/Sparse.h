#ifndef TENSORAD_LIB_TRACER_OPS_SPARSE_H
#define TENSORAD_LIB_TRACER_OPS_SPARSE_H

#include "Tracer/Tensor/Handle.h"

namespace tensorad::detail {

/// Writes `sum`, which is `table` plus or minus something, to `table`, if that
/// is a leaf whose old value a history still needs, and only a few rows change.
/// The table is not copied: its old value becomes the new one with those rows
/// put back, which is computed if it is ever read.
bool updateRowsOfLeaf(const Tensor &table, const Tensor &sum);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_OPS_SPARSE_H
