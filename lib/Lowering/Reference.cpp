// The `-O0` path: upstream's bufferization and scalar loops. It is the oracle
// for the tuned path, so it optimizes nothing.

#include "Deallocations.h"
#include "UpstreamLimits.h"
#include "Views.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/TensorToLinalg/TensorToLinalgPass.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

template <typename... Ops>
static bool holds(ModuleOp module) {
  return module
      .walk([](Operation *op) { return WalkResult(failure(isa<Ops...>(op))); })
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

/// As a global, a large uniform constant would be written out by the compiler.
static void fillAtRunTime(arith::ConstantOp constant) {
  constexpr int64_t kMostStoredElements = 1 << 16;
  auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
  if (!splat || !isa<TensorType>(constant.getType()) ||
      splat.getNumElements() <= kMostStoredElements)
    return;
  ImplicitLocOpBuilder b(constant.getLoc(), constant);
  auto scalar = arith::ConstantOp::materialize(
      b, splat.getSplatValue<Attribute>(), splat.getElementType(), b.getLoc());
  if (!scalar)
    return;
  Value empty = tensor::EmptyOp::create(b, constant.getType(), ValueRange());
  constant.replaceAllUsesWith(
      linalg::FillOp::create(b, scalar.getResult(), empty).getResult(0));
  constant.erase();
}

static LogicalResult verifyBufferizable(Operation *op) {
  if (OpTrait::hasElementwiseMappableTraits(op) &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>))
    return op->emitOpError("cannot be compiled on an unranked tensor; cast it "
                           "to a ranked one first");
  if (isa<bufferization::BufferizableOpInterface>(op) ||
      OpTrait::hasElementwiseMappableTraits(op) ||
      !anyTensor(op->getResultTypes()))
    return success();
  return emitError(op->getLoc())
         << "the CPU back end cannot compile '" << op->getName()
         << "'; lower it to linalg on tensors first";
}

static LogicalResult prepareForBufferization(ModuleOp module) {
  WalkResult walked = module.walk([&](Operation *op) -> WalkResult {
    if (auto function = dyn_cast<func::FuncOp>(op))
      protectArguments(function);
    else if (auto constant = dyn_cast<arith::ConstantOp>(op))
      fillAtRunTime(constant);
    else if (isa<memref::AllocOp, memref::DeallocOp>(op))
      op->setAttr(BufferizationDialect::kManualDeallocation,
                  UnitAttr::get(op->getContext()));
    else
      return verifyBufferizable(op);
    return success();
  });
  return failure(walked.wasInterrupted());
}

/// Upstream casts what a branch yields to the layout that it foresees for the
/// result, which the other branch may then turn out not to have.
static void castYields(scf::IfOp branch) {
  for (Region &region : branch->getRegions())
    for (auto yield : region.getOps<scf::YieldOp>())
      for (auto [use, type] :
           llvm::zip_equal(yield->getOpOperands(), branch.getResultTypes()))
        if (OpBuilder builder(yield); use.get().getType() != type)
          use.set(
              memref::CastOp::create(builder, yield.getLoc(), type, use.get()));
}

static LogicalResult bufferize(ModuleOp module) {
  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();
  module.walk(castYields);
  expandAmbiguousSubviews(module);
  return success();
}

static void buildToLinalg(OpPassManager &pm) {
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createConvertTensorToLinalgPass());
}

// Upstream's pipeline for deallocation, and its pass from linalg to loops,
// would canonicalize and fold every op.

static void buildOwnership(OpPassManager &pm) {
  pm.addPass(memref::createExpandReallocPass({/*emitDeallocs=*/false}));
  pm.addPass(bufferization::createOwnershipBasedBufferDeallocationPass());
}

static void buildDeallocation(OpPassManager &pm) {
  pm.addPass(bufferization::createLowerDeallocationsPass());
  pm.addPass(createConvertBufferizationToMemRefPass());
}

static LogicalResult lowerToLoops(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  WalkResult walked = module.walk([&](linalg::LinalgOp op) -> WalkResult {
    rewriter.setInsertionPoint(op);
    if (!op.hasPureBufferSemantics() ||
        failed(linalg::linalgOpToLoops(rewriter, op)))
      return op.emitOpError("cannot be lowered to loops");
    rewriter.eraseOp(op);
    return success();
  });
  return failure(walked.wasInterrupted());
}

namespace {
struct ReferenceLoops : impl::ReferenceLoopsPassBase<ReferenceLoops> {
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm(ModuleOp::getOperationName());
    for (auto build : {buildToLinalg, buildOwnership, buildDeallocation})
      build(pm);
    pm.getDependentDialects(registry);
    registry.insert<BufferizationDialect, TadDialect>();
  }

  LogicalResult run(function_ref<void(OpPassManager &)> build) {
    OpPassManager pm(ModuleOp::getOperationName());
    build(pm);
    return runPipeline(pm, getOperation());
  }

  LogicalResult lowerTensors(ModuleOp module) {
    if (failed(prepareForBufferization(module)) || failed(run(buildToLinalg)) ||
        failed(bufferize(module)) || failed(run(buildOwnership)))
      return failure();
    simplifyDeallocations(module);
    return run(buildDeallocation);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!holdsTensors(module) && !holds<linalg::LinalgOp, ChainMulOp>(module))
      return markAllAnalysesPreserved();
    finishForUpstream(module);
    if ((holdsTensors(module) && failed(lowerTensors(module))) ||
        failed(lowerToLoops(module)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tad
