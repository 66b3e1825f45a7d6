// For the files of this folder that include MLIR.

#ifndef TENSORAD_LIB_TRACER_EMIT_PARSE_H
#define TENSORAD_LIB_TRACER_EMIT_PARSE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

namespace tensorad::detail {

/// Parses `text`, and calls `use` on its `@main`. Throws any error of either.
void withMainOf(const std::string &text,
                llvm::function_ref<llvm::Error(mlir::func::FuncOp)> use);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_EMIT_PARSE_H
