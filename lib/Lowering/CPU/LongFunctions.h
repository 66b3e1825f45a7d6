// Keeps compile time linear for long scalar code. LLVM's code generator takes
// time quadratic in the length of a function.

#ifndef TENSORAD_LIB_LOWERING_CPU_LONGFUNCTIONS_H
#define TENSORAD_LIB_LOWERING_CPU_LONGFUNCTIONS_H

#include "Explain.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tad::cpu {

/// Outlines the scalar ops of each very long block into functions of a bounded
/// length, which exchange values through a frame on the stack:
///
///   %v1 = arith.mulf %x, %x
///   ...
///   %v1000 = arith.addf %v999, %x
///
/// becomes
///
///   %frame = llvm.alloca
///   llvm.store %x, %frame[0]
///   call @tad.piece.0(%frame)
///   call @tad.piece.2(%frame)
///   ...
///   %v1000 = llvm.load %frame[7]
void splitLongFunctions(ModuleOp module, SymbolTable &symbols,
                        Explainer explain);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_LONGFUNCTIONS_H
