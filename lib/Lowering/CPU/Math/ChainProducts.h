// The chain rule's product, at nearly the cost of an ordinary one.

#ifndef TENSORAD_LIB_LOWERING_CPU_MATH_CHAINPRODUCTS_H
#define TENSORAD_LIB_LOWERING_CPU_MATH_CHAINPRODUCTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad::cpu {

/// Replaces every `tad.chain_mul` on scalars and vectors.
void lowerChainProducts(ModuleOp module);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_MATH_CHAINPRODUCTS_H
