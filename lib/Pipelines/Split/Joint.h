// `mode=split` differentiates one *joint* function, and then cuts it in two.
// The joint function gets its cotangents from a call of a declaration. No pass
// erases that call or moves an effect past it, so it marks where forward ends:
//
//   func.func @f_forward(%x) {
//     %y = math.exp %x
//     %ct = call @f_backward(%y) {hands_over}
//     return %ct * %y
//   }
//   func.func private @f_backward(f64) -> f64
//
// becomes
//
//   func.func @f_forward(%x) { %y = math.exp %x; return %y, %y }
//   func.func @f_backward(%y, %ct) { return %ct * %y }
//
// So the pair has every rewrite that `mode=vjp` has.

#ifndef TENSORAD_LIB_PIPELINES_SPLIT_JOINT_H
#define TENSORAD_LIB_PIPELINES_SPLIT_JOINT_H

#include "tensorad/Pipelines/Differentiate.h"

namespace mlir::tad {

/// Builds the call that hands over `results` and gives `cotangents`, and
/// declares its callee `backwardName` at the end of `symbolTable`.
ValueRange createHandOver(OpBuilder &builder, Location loc,
                          Operation *symbolTable, StringRef backwardName,
                          ValueRange results, TypeRange cotangents);

/// The declaration that `createHandOver` made for `joint`.
func::FuncOp getBackwardDeclaration(func::FuncOp joint);

/// Makes `joint`, which has no levels left, the forward function, and gives the
/// declaration a body.
SplitPair cutJoint(func::FuncOp joint);

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_SPLIT_JOINT_H
