#include "tensorad/Pipelines/Compilable.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/Transforms/Scratch/ScratchModule.h"
#include "Memrefs/Arguments.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"
#include "tensorad/Lowering/BackEndPasses.h"
#include "tensorad/Lowering/ToLinalg.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::tad;

/// The examples of a batch see each other's stores, and would not see each
/// other's values. So a batch has to go before its memory is lifted.
static LogicalResult removeBatches(ScratchModule &scratch,
                                   func::FuncOp function) {
  if (!anyReachableOp(function, llvm::IsaPred<BatchOp>))
    return success();
  PassManager manager(function.getContext());
  manager.enableVerifier(scratch.isVerifiable());
  manager.addPass(createEraseUnreachableBlocksPass());
  manager.addPass(createLowerTosaPass());
  manager.addPass(createCheckArgumentsPass());
  buildAutodiffPipeline(manager);
  return manager.run(scratch.get());
}

/// Upstream's deallocation refuses the branches of an `llvm.func` once that has
/// become a `func.func`.
static LogicalResult liftLLVMBranches(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!anyNested(function,
                   llvm::IsaPred<LLVM::BrOp, LLVM::CondBrOp, LLVM::SwitchOp>))
      continue;
    liftLLVMOps(function);
    if (failed(liftControlFlow(function)))
      return failure();
  }
  return success();
}

FailureOr<CompilableFunction>
tad::makeCompilable(FunctionOpInterface function) {
  Operation *home = function->getParentOp();
  if (!home)
    return emitError(function.getLoc(), "@")
           << function.getName() << " is not in a module";
  bool lifts = !function.isExternal() &&
               (hasMemrefInSignature(function) || takesPointer(function));
  if (!lifts && isa<func::FuncOp>(*function) && isa<ModuleOp>(home))
    return CompilableFunction{cast<func::FuncOp>(*function)};
  ScratchModule scratch(home, home);
  FailureOr<func::FuncOp> copy = scratch.import(function);
  if (failed(copy) || failed(liftLLVMBranches(scratch.get())))
    return failure();
  if (!lifts)
    return CompilableFunction{*copy, scratch.release()};

  if (failed(removeBatches(scratch, *copy)))
    return failure();
  FailureOr<TensorFunction> lifted =
      liftArguments(*copy, /*liftsPointers=*/true);
  if (failed(lifted))
    return failure();
  // Messages and emitted code use the name.
  SymbolTable symbols(scratch.get());
  if (failed(symbols.renameToUnique(*copy, {})) ||
      failed(symbols.rename(lifted->function, function.getName())))
    return function.emitOpError("holds an op of an unknown dialect");
  return CompilableFunction{lifted->function, scratch.release(),
                            lifted->written};
}
