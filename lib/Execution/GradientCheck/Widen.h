// Makes a program compute in f64, so that its differences are accurate.

#ifndef TENSORAD_LIB_EXECUTION_GRADIENTCHECK_WIDEN_H
#define TENSORAD_LIB_EXECUTION_GRADIENTCHECK_WIDEN_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

constexpr double epsilonOfF64 = std::numeric_limits<double>::epsilon();

/// The machine epsilon of the narrowest float under `root`, at least f64's.
double findEpsilon(Operation *root);

/// Replaces every float type that is narrower than f64 by f64, in the module of
/// `entry`, which must have no TOSA. Constants keep their values, and casts
/// between floats are removed. Arithmetic that does not depend on the arguments
/// `wrt` keeps its width, between casts, so that a counter or a time step still
/// takes the same branches. With `%x` in `wrt`:
///
///   %t = arith.addf %a, %b : f32
///   %y = arith.mulf %x, %t : f32
///
/// becomes
///
///   %0 = arith.truncf %a : f64 to f32
///   %1 = arith.truncf %b : f64 to f32
///   %2 = arith.addf %0, %1 : f32
///   %t = arith.extf %2 : f32 to f64
///   %y = arith.mulf %x, %t : f64
///
/// An op whose meaning depends on the width, such as a bitcast or an external
/// call, is also kept between casts. Returns the machine epsilon of the
/// narrowest such op. Fails where no cast will do, as for a buffer that an
/// external function reads. There is then no diagnostic, and the module must be
/// discarded.
FailureOr<double> widenToF64(func::FuncOp entry, ArrayRef<unsigned> wrt);

} // namespace mlir::tad

#endif // TENSORAD_LIB_EXECUTION_GRADIENTCHECK_WIDEN_H
