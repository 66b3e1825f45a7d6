#include "tensorad/Pipelines/Compilable.h"
#include "Dialect/Transforms/Scratch/ScratchModule.h"

using namespace mlir;
using namespace mlir::tad;

FailureOr<CompilableFunction>
tad::makeCompilable(FunctionOpInterface function) {
  Operation *home = function->getParentOp();
  if (!home)
    return function.emitOpError("must stand in a module to be compiled");
  if (isa<func::FuncOp>(*function) && isa<ModuleOp>(home))
    return CompilableFunction{cast<func::FuncOp>(*function)};
  ScratchModule scratch(home, home);
  FailureOr<func::FuncOp> copy = scratch.import(function);
  if (failed(copy))
    return failure();
  return CompilableFunction{*copy, scratch.release()};
}
