// Limits the code that inline polynomials add to a scalar function.

#ifndef TENSORAD_LIB_LOWERING_CPU_MATH_SHAREDCALLS_H
#define TENSORAD_LIB_LOWERING_CPU_MATH_SHAREDCALLS_H

#include "Lowering/CPU/Explain.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tad::cpu {

/// Each `exp`, `log1p`, `tanh`, `sin` and `cos` expands to some thirty ops. In
/// a function with many of them on scalars, this replaces each by a call of a
/// function that holds only that op, so that it is expanded once:
///
///   %y = math.exp %x : f32    ->    %y = call @math.exp(%x) : (f32) -> f32
void shareScalarTranscendentals(ModuleOp module, SymbolTable &symbols,
                                Explainer explain);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_MATH_SHAREDCALLS_H
