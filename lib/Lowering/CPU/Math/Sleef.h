// Calls of SLEEF, a library of vectorized transcendental functions.

#ifndef TENSORAD_LIB_LOWERING_CPU_MATH_SLEEF_H
#define TENSORAD_LIB_LOWERING_CPU_MATH_SLEEF_H

#include "Lowering/CPU/Kernels/Emitter.h"
#include "Lowering/CPU/Target.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tad::cpu {

/// A function of the `math` dialect that SLEEF has.
struct SleefFunction {
  /// The name in the `math` dialect, and in SLEEF if that differs.
  StringRef name;
  StringRef sleefName = name;
  /// The part of SLEEF's name that bounds the error: `u10` is 1.0 ULP.
  StringRef accuracy = "u10";
  /// If not zero, SLEEF wrongly overflows for arguments of a larger magnitude.
  double maxArgument = 0;
  /// Whether SLEEF returns infinity in place of the largest finite `f64`s.
  bool overflowsEarly = false;
};

/// The function that implements the `math` op `op`, or null.
const SleefFunction *lookupSleefFunction(Operation *op);

/// Calls `function`, and declares it in `symbols` if need be. The operands are
/// scalars of `f32` or `f64`, or vectors of a power of two of them. A vector
/// that is wider than a register takes several calls.
Value callSleef(Emitter &b, SymbolTable &symbols, const Target &target,
                const SleefFunction &function, ValueRange operands);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_MATH_SLEEF_H
