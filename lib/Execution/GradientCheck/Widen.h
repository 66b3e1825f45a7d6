// Makes a program compute in f64, so that its differences are accurate.

#ifndef TENSORAD_LIB_EXECUTION_GRADIENTCHECK_WIDEN_H
#define TENSORAD_LIB_EXECUTION_GRADIENTCHECK_WIDEN_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

constexpr double epsilonOfF64 = std::numeric_limits<double>::epsilon();

/// The rounding error of the narrowest float under `root`, at least f64's.
double findEpsilon(Operation *root);

/// Replaces every float type that is narrower than f64 by f64, in the module of
/// `entry`, which has no TOSA. Constants keep their values, and casts between
/// floats go. Arithmetic that the arguments `wrt` do not reach still rounds as
/// it did, so that counters and times decide the same branches.
///
/// What depends on the width, such as a bitcast or an external function, stays
/// as it is between casts. Returns the rounding error of those casts. Fails,
/// with no diagnostic and the module spoiled, where no cast will do, as for a
/// buffer that an external function reads.
FailureOr<double> widenToF64(func::FuncOp entry, ArrayRef<unsigned> wrt);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_GRADIENTCHECK_WIDEN_H
