// Custom calls of a host's own functions, which a `func.call` cannot name.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_HOSTCALLS_H
#define TENSORAD_LIB_LOWERING_TOLINALG_HOSTCALLS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// Replaces each by the op with which `module` calls such functions. If it has
/// none, the custom call gets a private `func.func` copy as its callee.
LogicalResult lowerCustomCallsOfHostFunctions(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_HOSTCALLS_H
