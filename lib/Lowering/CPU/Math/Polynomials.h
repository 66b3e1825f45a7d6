// The transcendental functions that are emitted inline. Each takes a scalar or
// a vector of `f32` or `f64`, and needs fused multiply-add to be accurate.

#ifndef TENSORAD_LIB_LOWERING_CPU_MATH_POLYNOMIALS_H
#define TENSORAD_LIB_LOWERING_CPU_MATH_POLYNOMIALS_H

#include "mlir/IR/Builders.h"

namespace mlir::tad::cpu {

Value emitExp(ImplicitLocOpBuilder &b, Value x);
Value emitLog1p(ImplicitLocOpBuilder &b, Value x);
Value emitTanh(ImplicitLocOpBuilder &b, Value x);

/// Accurate for magnitudes up to `sinCosLimit`. The sine and cosine of one
/// value differ only in their last few ops, so CSE shares most of the work.
Value emitSinOrCos(ImplicitLocOpBuilder &b, Value x, bool isCosine);
constexpr double sinCosLimit = 1e5;

/// `value` as a constant of `type`, a float or a vector of floats.
Value emitFloat(ImplicitLocOpBuilder &b, Type type, double value);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_MATH_POLYNOMIALS_H
