// Lowers TOSA with upstream's patterns, after the workarounds for them.
// Upstream's passes would fold every op that they meet, so the patterns are
// applied here, with folding off.
//
// Reproducer: Canonicalization/passes-fold.mlir

#include "Dialect/Workarounds/Tosa.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Lowering/ToLinalg.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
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

static void eraseDeadOps(FunctionOpInterface function) {
  for (Block &block : function.getFunctionBody())
    tad::eraseDeadOps(block);
}

static LogicalResult convert(Operation *root, const ConversionTarget &target,
                             RewritePatternSet patterns) {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

static LogicalResult lowerControlFlow(FunctionOpInterface function) {
  workarounds::reshapeTosaConditions(function);
  ConversionTarget target(*function.getContext());
  target.addIllegalOp<tosa::IfOp, tosa::ScatterOp, tosa::WhileOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(function.getContext());
  tosa::populateTosaToSCFConversionPatterns(&patterns);
  return convert(function, target, std::move(patterns));
}

/// Reports the types and shapes that no lowering takes.
static LogicalResult checkTypes(Operation *op) {
  for (Value operand : op->getOperands())
    if (isa<tosa::shapeType>(operand.getType()) &&
        !operand.getDefiningOp<tosa::ConstShapeOp>())
      return op->emitOpError("needs its shapes to be constants");
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : llvm::make_filter_range(types, llvm::IsaPred<TensorType>)) {
    if (isa<UnrankedTensorType>(type))
      return op->emitOpError("needs ranked tensors, but has ") << type;
    if (!workarounds::onlyMovesElements(op) &&
        !getElementTypeOrSelf(type).isIntOrFloat())
      return op->emitOpError("needs integers or floats, but has ") << type;
  }
  // A multiple of -1 means that it is unknown, so nothing can be computed.
  SmallVector<int64_t> multiples;
  if (auto tile = dyn_cast<tosa::TileOp>(op);
      tile && succeeded(tile.getConstantMultiples(multiples)) &&
      llvm::is_contained(multiples, -1))
    return op->emitOpError("needs every multiple to be known");
  return success();
}

/// Upstream's 1 / (1 + exp(-x)) has a NaN for a derivative where exp(-x)
/// overflows. This takes the exponential of no positive number:
///
///   x < 0 ? exp(x) / (exp(x) + 1) : 1 / (exp(-x) + 1)
///
/// Each side is the whole function, so derivatives at 0 are right too.
static LogicalResult lowerSigmoid(tosa::SigmoidOp op,
                                  PatternRewriter &rewriter) {
  Type element = op.getType().getElementType();
  if (!isa<FloatType>(element))
    return failure();
  auto sigmoid = [&](OpBuilder &b, Location loc, ValueRange x) {
    Value one = createScalar(b, loc, element, 1);
    Value isNegative =
        arith::CmpFOp::create(b, loc, arith::CmpFPredicate::OLT, x[0],
                              createScalar(b, loc, element, 0));
    Value small = math::ExpOp::create(
        b, loc,
        arith::SelectOp::create(b, loc, isNegative, x[0],
                                arith::NegFOp::create(b, loc, x[0])));
    Value top = arith::SelectOp::create(b, loc, isNegative, small, one);
    return arith::DivFOp::create(b, loc, top, createSum(b, loc, small, one));
  };
  workarounds::replaceWithCast(
      rewriter, op,
      createMap(rewriter, op.getLoc(), op.getInput(), element, sigmoid));
  return success();
}

static void decomposeConvolutions(FunctionOpInterface function) {
  SmallVector<Operation *> ops;
  function.walk([&](tosa::TransposeConv2DOp op) { ops.push_back(op); });
  function.walk([&](tosa::DepthwiseConv2DOp op) {
    if (workarounds::canDecomposeDepthwise(op))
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

static LogicalResult applyUpstreamLowerings(FunctionOpInterface function) {
  ConversionTarget target(*function.getContext());
  target.addIllegalDialect<tosa::TosaDialect>();
  target.addLegalOp<tosa::ConstShapeOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  // The ops that are left only move unsigned elements, so these keep their
  // types.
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

/// A `tosa.const` becomes an `arith.constant` of its type, which MLIR 23
/// refuses if that has a sign:
///
///   arith.constant dense<200> : tensor<2xui8>
/// ->
///   %bits = arith.constant dense<-56> : tensor<2xi8>
///   linalg.generic ins(%bits) { unrealized_conversion_cast : i8 to ui8 }
///
/// Reproducer: Tosa/unsigned-constant.mlir
static void makeConstantSignless(arith::ConstantOp op) {
  auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(op.getType()));
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type || !element || element.isSignless() ||
      arith::ConstantOp::isBuildableWith(op.getValue(), type))
    return;
  IRRewriter rewriter(op);
  Type signless = rewriter.getIntegerType(element.getWidth());
  TypedAttr value;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    value = DenseResourceElementsAttr::get(type.clone(signless),
                                           resource.getRawHandle());
  else if (auto dense = dyn_cast<DenseElementsAttr>(op.getValue()))
    value = dense.bitcast(signless);
  else
    return;
  auto addSign = [&](OpBuilder &b, Location loc, ValueRange x) -> Value {
    return UnrealizedConversionCastOp::create(b, loc, element, x[0])
        .getResult(0);
  };
  Value bits = arith::ConstantOp::create(rewriter, op.getLoc(), value);
  rewriter.replaceOp(op,
                     createMap(rewriter, op.getLoc(), bits, element, addSign));
}

static LogicalResult lower(FunctionOpInterface function) {
  IRRewriter rewriter(function.getContext());
  auto inferAndFold = [&] {
    for (Operation *op : getTosaOps(function)) {
      workarounds::inferTosaResultTypes(rewriter, op);
      workarounds::foldTosaIfSound(rewriter, op);
    }
    eraseDeadOps(function);
  };
  if (failed(lowerControlFlow(function)))
    return failure();
  inferAndFold();
  for (Operation *op : getTosaOps(function))
    if (failed(checkTypes(op)) ||
        failed(workarounds::convertTosaToSignless(rewriter, op)))
      return failure();
  decomposeConvolutions(function);
  inferAndFold();

  RewritePatternSet patterns(function.getContext());
  workarounds::populateTosaExtremaPatterns(patterns);
  workarounds::populateTosaLoweringPatterns(patterns);
  patterns.add(lowerSigmoid);
  walkAndApplyPatterns(function, std::move(patterns));
  if (failed(applyUpstreamLowerings(function)))
    return failure();
  // This erases the `const_shape` ops that the lowered ops took as operands.
  eraseDeadOps(function);
  function.walk(makeConstantSignless);
  return success();
}

namespace {
struct LowerTosa : tad::impl::LowerTosaPassBase<LowerTosa> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk([](FunctionOpInterface function) {
      return WalkResult(
          failure(!getTosaOps(function).empty() && failed(lower(function))));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
