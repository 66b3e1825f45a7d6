// Lifts what front ends and vectorizers leave to the forms that have rules.

#ifndef TENSORAD_DIALECT_TRANSFORMS_LIFTING_H
#define TENSORAD_DIALECT_TRANSFORMS_LIFTING_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tad {

/// Turns the `cf` branches in `root` into `scf` ops. A region with branches of
/// another dialect stays as it is.
LogicalResult liftControlFlow(Operation *root);

/// Turns the calls of libm's functions in `root` into `math` and `arith` ops.
void liftLibmCalls(Operation *root);

/// Turns the LLVM dialect's branches and arithmetic in `root` into `cf`,
/// `arith` and `math` ops.
void liftLLVMOps(Operation *root);

/// Turns the ops on vectors in `block` into ops on tensors, and says whether
/// there were any. Where another op takes or gives a vector, a transfer of a
/// whole tensor stands between the two.
bool convertVectorsToTensors(Block &block);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Dialect/Transforms/Lifting.h.inc"

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_TRANSFORMS_LIFTING_H
