// The passes that the tuned and the reference back end share.
//
// Both give a function the same ABI. It takes scalars and memrefs of identity
// layout, with one byte for an i1. Each memref that it returns belongs to the
// caller, or is the memory of a donated argument. Memory comes from `malloc` or
// `aligned_alloc`, and goes back through `free`.

#ifndef TENSORAD_LOWERING_BACKENDPASSES_H
#define TENSORAD_LOWERING_BACKENDPASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tad {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorad/Lowering/BackEndPasses.h.inc"

/// What `--tad-rename-reserved` does, for callers that hold on to a function.
void renameReservedSymbols(ModuleOp module);

} // namespace mlir::tad

#endif // TENSORAD_LOWERING_BACKENDPASSES_H
