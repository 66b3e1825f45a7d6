// Brings any function into the form that the back end compiles.

#ifndef TENSORAD_PIPELINES_COMPILABLE_H
#define TENSORAD_PIPELINES_COMPILABLE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// A `func.func` that stands in a module.
struct CompilableFunction {
  func::FuncOp function;
  /// Its module, if it is a copy.
  OwningOpRef<ModuleOp> owner = nullptr;
};

/// `function` itself if the back end takes it. Otherwise a copy of it and of
/// what it uses, whatever their kinds and wherever they stand.
FailureOr<CompilableFunction> makeCompilable(FunctionOpInterface function);

} // namespace mlir::tad

#endif // TENSORAD_PIPELINES_COMPILABLE_H
