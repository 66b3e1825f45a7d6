// Converts between the `func` dialect and a host's own function, return and
// call ops. No interface builds such ops, so new ones are modelled on those
// that the host has written.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_HOSTOPS_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_HOSTOPS_H

#include "Dialect/IR/PlainFunctions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

/// The callee of `op`, if a `func.call` of that can stand for it.
FunctionOpInterface getPlainCallee(Operation *op,
                                   SymbolTableCollection &symbols);

/// Gives `call` its own copy of each struct that `callee` takes by value, so
/// that the body of that may stand for it.
void copyByValueOperands(func::CallOp call, FunctionOpInterface callee);

/// An op in `root` that is a plain call of a function of the kind of `model`.
CallOpInterface findCallOfKind(Operation *root, FunctionOpInterface model);

/// A detached copy of the plain `function`. `mapping` gets the copy of each op
/// in it, other than those that return.
func::FuncOp copyAsFunc(FunctionOpInterface function, IRMapping &mapping);

/// Replaces each `func.return` of `body` by the op that `model` returns with.
void returnLike(Region &body, FunctionOpInterface model);

/// Replaces `function` by an op of the kind of `model`, unless that would be
/// invalid, as an `llvm.func` with two results is. Returns the one that stays.
FunctionOpInterface convertLike(func::FuncOp function,
                                FunctionOpInterface model);

/// Replaces `call` by an op like `model` that calls `callee` of `table`.
void convertLike(func::CallOp call, CallOpInterface model, SymbolRefAttr callee,
                 Operation *table);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_SCRATCH_HOSTOPS_H
