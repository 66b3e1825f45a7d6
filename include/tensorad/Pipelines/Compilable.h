// Brings any function into the form that the back end compiles.

#ifndef TENSORAD_PIPELINES_COMPILABLE_H
#define TENSORAD_PIPELINES_COMPILABLE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tad {

/// A `func.func` that stands in a module, and takes and returns no memref.
struct CompilableFunction {
  func::FuncOp function;
  /// Its module, if it is a copy.
  OwningOpRef<ModuleOp> owner = nullptr;
  /// The memref arguments of the original whose final contents are its last
  /// results, ascending.
  SmallVector<unsigned> written = {};
};

/// `function` itself if the back end takes it. Otherwise a copy of it and of
/// what it uses, whatever their kinds and wherever they stand. The copy of a
/// function on memrefs is the function on tensors that it means.
FailureOr<CompilableFunction> makeCompilable(FunctionOpInterface function);

} // namespace mlir::tad

#endif // TENSORAD_PIPELINES_COMPILABLE_H
