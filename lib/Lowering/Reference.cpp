// The `-O0` path: upstream's bufferization and scalar loops. It is the oracle
// for the tuned path, so it optimizes nothing.

#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/TensorToLinalg/TensorToLinalgPass.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tad {
#define GEN_PASS_DEF_REFERENCELOOPSPASS
#include "tensorad/Lowering/BackEndPasses.h.inc"

using bufferization::BufferizationDialect;

static bool anyTensor(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<TensorType>);
}

static bool holdsTensors(ModuleOp module) {
  return module
      .walk([&](Operation *op) {
        auto function = dyn_cast<func::FuncOp>(op);
        bool found = anyTensor(function ? TypeRange(function.getArgumentTypes())
                                        : TypeRange(op->getResultTypes()));
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool holdsLinalg(ModuleOp module) {
  return module.walk([](linalg::LinalgOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static void protectArguments(func::FuncOp function) {
  if (!function.isPublic())
    return;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<TensorType>(type))
      function.setArgAttr(
          i, BufferizationDialect::kWritableAttrName,
          BoolAttr::get(function.getContext(),
                        function.getArgAttr(i, TadDialect::kDonatedAttrName) !=
                            nullptr));
}

/// The analysis takes minutes over the uses of one shared `tensor.empty`.
static void giveEachUseItsOwn(tensor::EmptyOp empty) {
  for (OpOperand &use : llvm::make_early_inc_range(empty->getUses()))
    use.set(OpBuilder(use.getOwner()).clone(*empty)->getResult(0));
  empty.erase();
}

static LogicalResult verifyBufferizable(Operation *op) {
  if (isa<bufferization::BufferizableOpInterface>(op) ||
      OpTrait::hasElementwiseMappableTraits(op) ||
      !anyTensor(op->getResultTypes()))
    return success();
  return emitError(op->getLoc())
         << "the CPU back end cannot compile '" << op->getName()
         << "'; lower it to linalg on tensors first";
}

static LogicalResult prepareForBufferization(ModuleOp module) {
  SmallVector<tensor::EmptyOp> empties;
  WalkResult walked = module.walk([&](Operation *op) -> WalkResult {
    if (auto function = dyn_cast<func::FuncOp>(op))
      protectArguments(function);
    else if (auto empty = dyn_cast<tensor::EmptyOp>(op))
      empties.push_back(empty);
    else if (isa<memref::AllocOp, memref::DeallocOp>(op))
      op->setAttr(BufferizationDialect::kManualDeallocation,
                  UnitAttr::get(op->getContext()));
    else
      return verifyBufferizable(op);
    return success();
  });
  llvm::for_each(empties, giveEachUseItsOwn);
  return failure(walked.wasInterrupted());
}

static void buildBufferization(OpPassManager &pm) {
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createConvertTensorToLinalgPass());
  bufferization::OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  pm.addPass(bufferization::createOneShotBufferizePass(options));
  bufferization::buildBufferDeallocationPipeline(pm);
  pm.addPass(createConvertBufferizationToMemRefPass());
}

namespace {
struct ReferenceLoops : impl::ReferenceLoopsPassBase<ReferenceLoops> {
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm(ModuleOp::getOperationName());
    buildBufferization(pm);
    pm.addPass(createConvertLinalgToLoopsPass());
    pm.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    OpPassManager pm(ModuleOp::getOperationName());
    if (holdsTensors(module)) {
      if (failed(prepareForBufferization(module)))
        return signalPassFailure();
      buildBufferization(pm);
    } else if (!holdsLinalg(module)) {
      return markAllAnalysesPreserved();
    }
    pm.addPass(createConvertLinalgToLoopsPass());
    if (failed(runPipeline(pm, module)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tad
