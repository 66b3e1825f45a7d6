// Lowers `tad.chain_mul`, the product in which zero times anything is zero.

#ifndef TENSORAD_LIB_LOWERING_CPU_MATH_CHAINPRODUCTS_H
#define TENSORAD_LIB_LOWERING_CPU_MATH_CHAINPRODUCTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad::cpu {

/// Replaces every `tad.chain_mul` on scalars and vectors. The op does not
/// verify on vectors, so this must run in the pass that vectorizes it.
///
/// The exact lowering takes three instructions, and differs from `arith.mulf`
/// only where that gives NaN (and in the sign of a zero). So a vector
/// expression with several of them, or a scalar one in an innermost loop, is
/// computed speculatively:
///
///   %fast = <the expression, with arith.mulf>
///   %y = scf.if (any lane of %fast is NaN) {
///     scf.yield <the expression, with the exact lowering>
///   } else {
///     scf.yield %fast
///   }
void lowerChainProducts(ModuleOp module);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_MATH_CHAINPRODUCTS_H
