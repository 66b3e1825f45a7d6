// A truncation with a rounding mode is lowered to a constrained intrinsic. To
// LLVM that mode is only a promise about the processor's, so the result is
// still rounded to the nearest. The expansion corrects that result:
//
//   arith.truncf %x toward_zero : f64 to f32
// ->
//   %nearest = arith.truncf %x : f64 to f32
//   arith.select (|%nearest| > |%x|), (the next float towards 0), %nearest
//
// Reproducer: Arith/rounding-mode.mlir

#include "Dialect/Workarounds/Arith.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tad;
using arith::CmpFPredicate;
using arith::RoundingMode;

void workarounds::expandRoundingMode(RewriterBase &rewriter,
                                     arith::TruncFOp op) {
  if (!op.getRoundingmode())
    return;
  Value x = op.getIn();
  Type narrow = op.getType(), wide = x.getType();
  unsigned width = getElementTypeOrSelf(narrow).getIntOrFloatBitWidth();
  if (width < 16)
    return;
  Type integer = withElement(narrow, rewriter.getIntegerType(width));

  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto compare = [&](CmpFPredicate predicate, Value left, Value right) {
    return arith::CmpFOp::create(b, predicate, left, right);
  };
  auto magnitudeOf = [&](Value rounded) {
    return math::AbsFOp::create(b, arith::ExtFOp::create(b, wide, rounded));
  };
  Value nearest = arith::TruncFOp::create(b, narrow, x);
  // Floats of one sign are ordered as their bits are.
  auto stepOutwards = [&](int64_t steps) -> Value {
    Value bits = arith::AddIOp::create(
        b, arith::BitcastOp::create(b, integer, nearest),
        createScalarOrSplatConstant(b, b.getLoc(), integer, steps));
    return arith::BitcastOp::create(b, narrow, bits);
  };
  Value exact = math::AbsFOp::create(b, x), got = magnitudeOf(nearest);
  auto choose = [&](Value condition, Value other, Value otherwise) -> Value {
    return arith::SelectOp::create(b, condition, other, otherwise);
  };
  // The neighbours of `x` in the narrow type, away from 0 and towards it.
  Value outer =
      choose(compare(CmpFPredicate::OLT, got, exact), stepOutwards(1), nearest);
  Value inner = choose(compare(CmpFPredicate::OGT, got, exact),
                       stepOutwards(-1), nearest);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(wide));

  auto round = [&](RoundingMode mode) {
    switch (mode) {
    case RoundingMode::to_nearest_even:
      return nearest;
    case RoundingMode::toward_zero:
      return inner;
    case RoundingMode::upward:
      return choose(compare(CmpFPredicate::OGT, x, zero), outer, inner);
    case RoundingMode::downward:
      return choose(compare(CmpFPredicate::OLT, x, zero), outer, inner);
    case RoundingMode::to_nearest_away:
      break;
    }
    Value isTie =
        compare(CmpFPredicate::OEQ, arith::SubFOp::create(b, exact, got),
                arith::SubFOp::create(b, magnitudeOf(outer), exact));
    return choose(isTie, outer, nearest);
  };
  rewriter.replaceOp(op, round(*op.getRoundingmode()));
}

/// From MLIR 23 on, sums, products and quotients may have a rounding mode too,
/// with as little effect. No wider type holds their exact results, so this is
/// an error:
///
///   arith.addf %x, %y upward : f64
///
/// Reproducer: Arith/rounded-arithmetic.mlir
LogicalResult workarounds::refuseRoundedArithmetic(ModuleOp module) {
  auto check = [](arith::ArithRoundingModeInterface op) -> WalkResult {
    arith::RoundingModeAttr mode = op.getRoundingModeAttr();
    if (!mode || isa<arith::TruncFOp, arith::ScalingTruncFOp>(*op))
      return success();
    if (mode.getValue() != RoundingMode::to_nearest_even)
      return op->emitOpError("has the rounding mode '")
             << stringifyRoundingMode(mode.getValue())
             << "', and the CPU back end rounds arithmetic only to the nearest";
    op->removeAttr(op.getRoundingModeAttrName());
    return success();
  };
  return failure(module.walk(check).wasInterrupted());
}
