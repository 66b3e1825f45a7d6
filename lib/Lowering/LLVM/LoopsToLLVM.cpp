// From loops over buffers to the LLVM dialect, in time linear in the program.

#include "../Views.h"
#include "Steps.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/OpenMPToLLVM/ConvertOpenMPToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/SCFToOpenMP/SCFToOpenMP.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tad {
#define GEN_PASS_DEF_LOOPSTOLLVMPASS
#include "tensorad/Lowering/BackEndPasses.h.inc"

/// The ops that have no pattern to LLVM, as ops that have one.
static RewritePatternSet getExpansions(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add(expandStridedCopy);
  memref::populateExpandOpsPatterns(patterns);
  memref::populateExpandReallocPatterns(patterns);
  memref::populateExpandStridedMetadataPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandScalingExtTruncPatterns(patterns);
  arith::populateExpandF8E8M0Patterns(patterns);
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());

  using namespace vector;
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns,
                                         VectorContractLowering::OuterProduct);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/true);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  return patterns;
}

/// Rewrites `ops` and what they turn into, from the last to the first. The
/// order matters: splitting a block costs as much as follows the split.
static void rewrite(ArrayRef<Operation *> ops,
                    const FrozenRewritePatternSet &patterns, bool fold) {
  (void)applyOpPatternsGreedily(
      ops, patterns,
      GreedyRewriteConfig()
          .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
          .enableFolding(fold)
          .enableConstantCSE(false));
}

/// Applies `patterns` to the ops of the module that one of them is rooted at.
static void rewriteRoots(ModuleOp module, RewritePatternSet &&patterns,
                         bool fold) {
  FrozenRewritePatternSet frozen(std::move(patterns));
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (frozen.getOpSpecificNativePatterns().contains(op->getName()))
      ops.push_back(op);
  });
  if (!ops.empty())
    rewrite(ops, frozen, fold);
}

/// Turns the given `scf.parallel` loops into nests of `scf.for`.
static void runOnOneThread(ArrayRef<Operation *> loops, MLIRContext *context) {
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  PatternRewriter rewriter(context);
  for (Operation *loop : loops)
    (void)applicator.matchAndRewrite(loop, rewriter);
}

static LogicalResult convertToLLVM(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.allocLowering = LowerToLLVMOptions::AllocLowering::AlignedAlloc;
  LLVMTypeConverter converter(context, options);
  SymbolTableCollection tables;
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns, &tables);
  populateFuncToLLVMConversionPatterns(converter, patterns, &tables);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateOpenMPToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns,
                                         /*reassociateFPReductions=*/true,
                                         /*force32BitVectorIndices=*/true);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp, omp::TerminatorOp, omp::BarrierOp>();
  configureOpenMPToLLVMConversionLegality(target, converter);
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
  if (failed(
          applyPartialConversion(module, target, std::move(patterns), config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);
  return success();
}

/// Reports the first op that was not lowered. A cast is only a symptom of one.
static LogicalResult verifyLowered(ModuleOp module) {
  Operation *left = nullptr;
  module.getBody()->walk([&](Operation *op) {
    bool isLowered = isa_and_present<LLVM::LLVMDialect, omp::OpenMPDialect>(
        op->getDialect());
    if (!isLowered && (!left || (isa<UnrealizedConversionCastOp>(left) &&
                                 !isa<UnrealizedConversionCastOp>(op))))
      left = op;
  });
  if (!left)
    return success();
  return emitError(left->getLoc())
         << "the CPU back end cannot compile '" << left->getName() << "'";
}

namespace {
struct LoopsToLLVM : impl::LoopsToLLVMPassBase<LoopsToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  /// Upstream's passes take their time even where they have nothing to do.
  LogicalResult runIfHolds(ModuleOp module, StringRef opPrefix,
                           std::unique_ptr<Pass> pass) {
    WalkResult search = module.walk([&](Operation *op) {
      return op->getName().getStringRef().starts_with(opPrefix)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return success();
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(std::move(pass));
    return runPipeline(pm, module);
  }

  LogicalResult lower(ModuleOp module) {
    MLIRContext *context = &getContext();
    if (failed(runIfHolds(module, "complex.",
                          createConvertComplexToStandardPass())) ||
        failed(runIfHolds(
            module, "math.ipowi",
            createConvertMathToFuncs({/*minWidthOfFPowIExponent=*/UINT_MAX}))))
      return failure();
    Symbols symbols(module);
    if (failed(lowerMathToLibm(module, symbols)))
      return failure();
    expandAmbiguousSubviews(module);
    rewriteRoots(module, getExpansions(context), /*fold=*/true);
    if (threads != 1)
      runOnOneThread(findFallibleParallelLoops(module), context);

    if (failed(lowerAsserts(module, symbols, hosted)) ||
        (hosted && failed(guardRecursion(module, symbols))) ||
        (threads != 1 &&
         failed(runIfHolds(module, "scf.parallel",
                           createConvertSCFToOpenMPPass({threads})))))
      return failure();

    RewritePatternSet branches(context);
    populateSCFToControlFlowConversionPatterns(branches);
    rewriteRoots(module, std::move(branches), /*fold=*/false);

    if (failed(convertToLLVM(module)))
      return failure();
    if (hosted)
      redirectAllocator(module);
    return verifyLowered(module);
  }
};
} // namespace

} // namespace mlir::tad
