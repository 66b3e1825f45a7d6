// Lowers the functions marked `tad.fallback` with `--tad-reference-loops`, so
// that the tuned passes find no tensors in them.
//
// That pass works on a whole module, so the tuned functions are taken out while
// it runs, and declarations stand in their place. Afterwards one side is on
// buffers and the other on tensors, and calls between the two go through
// declarations that `--tad-cpu-bufferize` resolves:
//
//   func.func private @f(memref<4xf32>) -> memref<4xf32> { ... }
//   func.func private @f.tensors(tensor<4xf32>) -> tensor<4xf32>
//       attributes {tad.forwards_to = @f}

#include "Dialect/Analysis/Walk.h"
#include "Dialect/IR/LibraryCalls.h"
#include "Support.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/BackEndPasses.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPULOWERFALLBACKSPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

using bufferization::BufferizationDialect;

/// A declaration of `function`, which says what it does to its arguments.
static func::FuncOp declare(func::FuncOp function) {
  auto declaration = func::FuncOp::create(function.getLoc(), function.getName(),
                                          function.getFunctionType());
  declaration.setPrivate();
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (function.isExternal() || getTiedResult(function, number))
      declaration.setArgAttrs(number, function.getArgAttrDict(number));
    else if (isa<TensorType>(type))
      declaration.setArgAttr(number,
                             BufferizationDialect::kBufferAccessAttrName,
                             StringAttr::get(type.getContext(), "read"));
  }
  return declaration;
}

/// Sends the calls in `caller` that cross between tuned functions and fallbacks
/// with tensors to stand-ins, which `standIns` collects by their targets.
static void
callThroughStandIns(func::FuncOp caller, SymbolTable &symbols,
                    llvm::MapVector<Operation *, func::FuncOp> &standIns) {
  bool isFallback = caller->hasAttr(kFallbackAttrName);
  caller.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || callee->hasAttr(kFallbackAttrName) == isFallback ||
        !involvesTensors(callee.getFunctionType()))
      return;
    func::FuncOp &standIn = standIns[callee];
    if (!standIn) {
      standIn = declare(callee);
      standIn.setName(
          (callee.getName() + (isFallback ? ".buffers" : ".tensors")).str());
      standIn->setAttr(kForwardsToAttrName, SymbolRefAttr::get(callee));
      symbols.insert(standIn);
    }
    call.setCalleeAttr(SymbolRefAttr::get(standIn));
  });
}

/// A fallback without loops, such as one `vector.transfer_read`, may take less
/// time than a call.
static void inlineIfShort(func::FuncOp function) {
  if (function.isPrivate() && !function.isExternal() &&
      !function.getNoInline() &&
      !anyNested(function, llvm::IsaPred<LoopLikeOpInterface, CallOpInterface>))
    function->setAttr("always_inline", UnitAttr::get(function.getContext()));
}

/// Whether `op`, which is in the module's body, has tensors that the tuned
/// passes will not lower. A global may have no use, and so no fallback that
/// loads it.
static bool needsReferenceLowering(Operation &op) {
  if (isa<func::FuncOp>(op))
    return op.hasAttr(kFallbackAttrName);
  if (auto global = dyn_cast<ml_program::GlobalOp>(op))
    return involvesTensors(global.getType());
  return involvesTensors(&op);
}

namespace {
struct LowerFallbacks : impl::CpuLowerFallbacksPassBase<LowerFallbacks> {
  static OpPassManager getPipeline() {
    OpPassManager pipeline(ModuleOp::getOperationName());
    pipeline.addPass(createReferenceLoopsPass());
    return pipeline;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    getPipeline().getDependentDialects(registry);
  }

  /// Runs the reference lowering on everything but `tuned`.
  LogicalResult lowerAllBut(ArrayRef<func::FuncOp> tuned) {
    ModuleOp module = getOperation();
    SmallVector<OwningOpRef<func::FuncOp>> hidden;
    for (func::FuncOp function : tuned) {
      // It keeps the name taken, and serves the calls without tensors.
      OpBuilder b(function);
      FunctionType type = function.getFunctionType();
      func::FuncOp::create(b, function.getLoc(), function.getName(),
                           involvesTensors(type) ? b.getFunctionType({}, {})
                                                 : type)
          .setPrivate();
      function->remove();
      hidden.emplace_back(function);
    }
    OpPassManager pipeline = getPipeline();
    if (failed(runPipeline(pipeline, module)))
      return failure();
    SymbolTable symbols(module);
    for (OwningOpRef<func::FuncOp> &function : hidden) {
      Operation *placeholder = symbols.lookup(function->getName());
      OpBuilder(placeholder).insert(function.release());
      placeholder->erase();
    }
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (llvm::none_of(module.getOps(), needsReferenceLowering))
      return markAllAnalysesPreserved();

    SymbolTable symbols(module);
    llvm::MapVector<Operation *, func::FuncOp> standIns;
    SmallVector<func::FuncOp> tuned;
    DenseSet<StringAttr> fallbacks;
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      callThroughStandIns(function, symbols, standIns);
      if (function->hasAttr(kFallbackAttrName))
        fallbacks.insert(function.getSymNameAttr());
      else
        tuned.push_back(function);
    }
    // A stand-in keeps the types of its callers.
    for (auto [callee, standIn] : standIns)
      if (callee->hasAttr(kFallbackAttrName))
        tuned.push_back(standIn);
    if (failed(lowerAllBut(tuned)))
      return signalPassFailure();
    for (auto function : module.getOps<func::FuncOp>())
      if (fallbacks.contains(function.getSymNameAttr()))
        inlineIfShort(function);
  }
};
} // namespace

} // namespace mlir::tad::cpu
