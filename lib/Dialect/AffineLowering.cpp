#include "tensorad/Dialect/AffineLowering.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::affine;

LogicalResult tad::lowerAffine(Operation *op) {
  RewritePatternSet patterns(op->getContext());
  populateAffineToStdConversionPatterns(patterns);
  ConversionTarget target(*op->getContext());
  target.addIllegalDialect<AffineDialect>();
  // These have no such pattern, and are valid anywhere.
  target.addLegalOp<AffineDelinearizeIndexOp, AffineLinearizeIndexOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return applyPartialConversion(op, target, std::move(patterns));
}

/// The operands of `op` that must be affine dimensions or symbols.
static ValueRange getAffineOperands(Operation *op) {
  return TypeSwitch<Operation *, ValueRange>(op)
      .Case([](AffineForOp loop) { return loop.getControlOperands(); })
      .Case<AffineIfOp, AffineParallelOp>(
          [](Operation *op) { return op->getOperands(); })
      .Case<AffineReadOpInterface, AffineWriteOpInterface>(
          [](auto access) { return access.getMapOperands(); })
      .Default(ValueRange());
}

LogicalResult tad::lowerMisplacedAffineOps(Operation *root) {
  SmallVector<Operation *> misplaced;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::all_of(getAffineOperands(op),
                     [](Value operand) { return isValidDim(operand); }))
      return WalkResult::advance();
    misplaced.push_back(op);
    return WalkResult::skip();
  });
  return success(llvm::all_of(
      misplaced, [](Operation *op) { return succeeded(lowerAffine(op)); }));
}
