// Upstream's passes fold every op that they meet, so its patterns are applied
// here, with folding off.

#include "Dialect/Workarounds/Tosa.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Lowering/ToLinalg.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::tad {
#define GEN_PASS_DEF_LOWERTOSAPASS
#include "tensorad/Lowering/ToLinalg.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

/// The TOSA ops in `root`, each before its users.
static SmallVector<Operation *> getTosaOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa_and_present<tosa::TosaDialect>(op->getDialect()))
      ops.push_back(op);
  });
  return ops;
}

static void eraseDeadOps(func::FuncOp function) {
  for (Block &block : function.getBody())
    tad::eraseDeadOps(block);
}

static LogicalResult convert(Operation *root, const ConversionTarget &target,
                             RewritePatternSet patterns) {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

static LogicalResult lowerControlFlow(func::FuncOp function) {
  // A condition may have any rank, but upstream reads it with no indices.
  auto dropRank = [](Operation *user) {
    OpBuilder builder(user);
    Value condition = user->getOperand(0);
    if (isa<RankedTensorType>(condition.getType()))
      user->setOperand(0,
                       createReshape(builder, user->getLoc(), condition, {}));
  };
  function.walk([&](tosa::IfOp op) { dropRank(op); });
  function.walk([&](tosa::WhileOp op) {
    dropRank(op.getCondGraph().front().getTerminator());
  });

  ConversionTarget target(*function.getContext());
  target.addIllegalOp<tosa::IfOp, tosa::ScatterOp, tosa::WhileOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(function.getContext());
  tosa::populateTosaToSCFConversionPatterns(&patterns);
  return convert(function, target, std::move(patterns));
}

/// Upstream's product for a 1x1 kernel ignores the accumulator's type, and
/// pads integers with the wrong one.
static bool canBecomeProduct(tosa::DepthwiseConv2DOp op) {
  Type element = getElementTypeOrSelf(op.getInput());
  if (element.isInteger())
    return llvm::all_of(op.getPad(), [](int64_t pad) { return pad == 0; });
  return element.getIntOrFloatBitWidth() >=
         op.getAccType().getIntOrFloatBitWidth();
}

static void decomposeConvolutions(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](tosa::TransposeConv2DOp op) { ops.push_back(op); });
  function.walk([&](tosa::DepthwiseConv2DOp op) {
    if (canBecomeProduct(op))
      ops.push_back(op);
  });
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  tosa::populateTosaDecomposeTransposeConv(context, patterns);
  tosa::populateTosaDecomposeDepthwise(context, patterns);
  GreedyRewriteConfig config;
  config.enableFolding(false).setStrictness(
      GreedyRewriteStrictness::ExistingOps);
  (void)applyOpPatternsGreedily(ops, std::move(patterns), config);
}

static LogicalResult lowerByUpstream(func::FuncOp function) {
  ConversionTarget target(*function.getContext());
  target.addIllegalDialect<tosa::TosaDialect>();
  target.addLegalOp<tosa::ConstShapeOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  // Unsigned elements are only moved by now, so they keep their types.
  TypeConverter converter;
  converter.addConversion([](Type type) { return type; });
  RewritePatternSet patterns(function.getContext());
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
  tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  tosa::populateTosaToTensorConversionPatterns(converter, &patterns);
  return convert(function, target, std::move(patterns));
}

static LogicalResult lower(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  auto inferAndFold = [&] {
    for (Operation *op : getTosaOps(function)) {
      inferTosaSizes(rewriter, op);
      foldTosa(rewriter, op);
    }
    eraseDeadOps(function);
  };
  if (failed(lowerControlFlow(function)))
    return failure();
  inferAndFold();
  for (Operation *op : getTosaOps(function))
    if (failed(checkTosaTypes(op)) || failed(removeUnsigned(rewriter, op)))
      return failure();
  decomposeConvolutions(function);
  inferAndFold();

  RewritePatternSet patterns(function.getContext());
  addTosaExtremaLowerings(patterns);
  addTosaMends(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
  if (failed(lowerByUpstream(function)))
    return failure();
  // The shapes that the lowered ops took as operands.
  eraseDeadOps(function);
  return success();
}

namespace {
struct LowerTosa : tad::impl::LowerTosaPassBase<LowerTosa> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!getTosaOps(function).empty() && failed(lower(function)))
        return signalPassFailure();
  }
};
} // namespace
