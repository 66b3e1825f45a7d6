// The attributes that a derivative takes over from its primal.

#ifndef TENSORAD_LIB_PIPELINES_ATTRIBUTES_H
#define TENSORAD_LIB_PIPELINES_ATTRIBUTES_H

#include "tensorad/Pipelines/Differentiate.h"

namespace mlir::tad {

/// Gives `derivative` the C interface of `primal`, and the attributes of those
/// of its arguments and results that are the primal's. Tangents, cotangents and
/// gradients get none: a name, a range or `readonly` would be wrong there.
/// `positions` says where it has each argument of `primal`.
void inheritAttributes(func::FuncOp derivative, ArrayRef<unsigned> positions,
                       FunctionOpInterface primal, DeriveMode mode);

/// The same for both functions of a pair. A residual that is an argument of
/// `primal` keeps that argument's attributes.
void inheritAttributes(SplitPair pair, FunctionOpInterface primal);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_ATTRIBUTES_H
