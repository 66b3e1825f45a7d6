// LLVM's code generator takes time quadratic in the length of a function.

#ifndef TENSORAD_LIB_LOWERING_CPU_LONGFUNCTIONS_H
#define TENSORAD_LIB_LOWERING_CPU_LONGFUNCTIONS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tad::cpu {

/// Moves long runs of scalar code into functions of a bounded length.
void shortenFunctions(ModuleOp module, SymbolTable &symbols);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_LONGFUNCTIONS_H
