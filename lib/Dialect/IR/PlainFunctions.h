// What is needed of a host's function op, beyond `FunctionOpInterface`.

#ifndef TENSORAD_LIB_DIALECT_IR_PLAINFUNCTIONS_H
#define TENSORAD_LIB_DIALECT_IR_PLAINFUNCTIONS_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tad {

/// The ops by which `function` returns its results.
SmallVector<Operation *> getReturns(FunctionOpInterface function);

/// Whether a `func.func` can stand for `function`: its body takes its
/// arguments, uses nothing from outside, and returns its results.
bool isPlainFunction(FunctionOpInterface function);

} // namespace mlir::tad

#endif // TENSORAD_LIB_DIALECT_IR_PLAINFUNCTIONS_H
