// TOSA's integers are signed, but MLIR's ops accept unsigned types too.
// Upstream refuses to lower some of those ops, and takes others for signed:
//
//   tosa.cast %x : (tensor<2xui8>) -> tensor<2xi32>  ->  arith.extsi
//
// It also orders booleans as signed, so that true is below false. Here each op
// is rewritten on signless integers. One that compares them gets its operands
// with their top bits flipped, which maps the unsigned order to the signed one.
//
// Reproducer: Tosa/unsigned.mlir

#include "Dialect/Workarounds/Tosa.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::workarounds;

static bool isUnsigned(Type type) {
  return getElementTypeOrSelf(type).isUnsignedInteger();
}

bool workarounds::onlyMovesElements(Operation *op) {
  if (auto resize = dyn_cast<tosa::ResizeOp>(op))
    return resize.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR;
  return isa<tosa::ConcatOp, tosa::GatherOp, tosa::PadOp, tosa::ReshapeOp,
             tosa::ReverseOp, tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(
      op);
}

bool workarounds::hasUnsignedOrder(Value tensor) {
  return isUnsigned(tensor.getType()) ||
         getElementTypeOrSelf(tensor).isInteger(1);
}

Type workarounds::getSignless(Type element) {
  if (!element.isUnsignedInteger())
    return element;
  return IntegerType::get(element.getContext(),
                          element.getIntOrFloatBitWidth());
}

Value workarounds::castSignedness(OpBuilder &builder, Location loc,
                                  Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  assert(getSignless(getElementTypeOrSelf(tensor)) == getSignless(element) &&
         "expected types that differ only in signedness");
  DenseElementsAttr constant;
  if (matchPattern(tensor, m_Constant(&constant)))
    return arith::ConstantOp::create(builder, loc, constant.bitcast(element));
  return createMap(
      builder, loc, tensor, element, [&](OpBuilder &b, Location, ValueRange x) {
        return UnrealizedConversionCastOp::create(b, loc, element, x[0])
            .getResult(0);
      });
}

Value workarounds::makeSignless(OpBuilder &builder, Location loc,
                                Value tensor) {
  return castSignedness(builder, loc, tensor,
                        getSignless(getElementTypeOrSelf(tensor)));
}

static APInt flipTopBit(const APInt &value) {
  return value ^ APInt::getSignMask(value.getBitWidth());
}

/// Maps the unsigned order to the signed one, and back.
static Value flipTopBits(OpBuilder &builder, Location loc, Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  Value mask = arith::ConstantIntOp::create(
      builder, loc, element,
      APInt::getSignMask(element.getIntOrFloatBitWidth()));
  return createMap(builder, loc, tensor, element,
                   [&](OpBuilder &b, Location, ValueRange x) {
                     return arith::XOrIOp::create(b, loc, x[0], mask);
                   });
}

/// Rounds `x` to the nearest unsigned integer of `type`, and saturates.
static Value roundToUnsigned(OpBuilder &b, Location loc, Value x, Type type) {
  Value rounded =
      arith::MaxNumFOp::create(b, loc, math::RoundEvenOp::create(b, loc, x),
                               createScalar(b, loc, x.getType(), 0));
  int width = int(type.getIntOrFloatBitWidth());
  Value limit = createScalar(b, loc, x.getType(), std::ldexp(1, width));
  Value fits =
      arith::CmpFOp::create(b, loc, arith::CmpFPredicate::OLT, rounded, limit);
  Value inRange = arith::FPToUIOp::create(b, loc, type, rounded);
  Value largest =
      arith::ConstantIntOp::create(b, loc, type, APInt::getAllOnes(width));
  return arith::SelectOp::create(b, loc, fits, inRange, largest);
}

/// What `tosa.cast` means, where `tensor` or `element` is unsigned.
static Value convert(OpBuilder &builder, Location loc, Value tensor,
                     Type element) {
  Type from = getElementTypeOrSelf(tensor), to = getSignless(element);
  auto convertOne = [&](OpBuilder &b, Location, ValueRange x) -> Value {
    if (isa<FloatType>(from))
      return roundToUnsigned(b, loc, x[0], to);
    if (to.isInteger(1))
      return arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ne, x[0],
                                   createScalar(b, loc, x[0].getType(), 0));
    return convertScalarToDtype(b, loc, x[0], to,
                                isUnsigned(from) || from.isInteger(1));
  };
  Value bits = makeSignless(builder, loc, tensor);
  return castSignedness(builder, loc,
                        createMap(builder, loc, bits, to, convertOne), element);
}

static bool compares(Operation *op) {
  return isa<tosa::GreaterEqualOp, tosa::GreaterOp>(op);
}

/// Whether the result is an element of an operand, chosen by its order.
static bool picksByOrder(Operation *op) {
  return isa<tosa::ClampOp, tosa::MaximumOp, tosa::MinimumOp>(op);
}

/// Whether the bits of the result are the same for either reading of the sign.
static bool ignoresSign(Operation *op) {
  if (auto mul = dyn_cast<tosa::MulOp>(op))
    return matchPattern(mul.getShift(), m_Zero());
  if (auto table = dyn_cast<tosa::TableOp>(op))
    return getElementTypeOrSelf(table.getInput1()).isSignlessInteger(8);
  return isa<tosa::AddOp, tosa::BitwiseAndOp, tosa::BitwiseNotOp,
             tosa::BitwiseOrOp, tosa::BitwiseXorOp, tosa::ClzOp, tosa::EqualOp,
             tosa::LogicalLeftShiftOp, tosa::LogicalRightShiftOp,
             tosa::ReduceProductOp, tosa::ReduceSumOp, tosa::SelectOp,
             tosa::SubOp>(op);
}

/// Replaces `op` by the same op on signless integers. With `flip`, it sees them
/// with their top bits flipped.
static void rewriteOnSignless(RewriterBase &rewriter, Operation *op,
                              bool flip) {
  Location loc = op->getLoc();
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    // A product may be wider than its factors.
    value = isa<tosa::MulOp>(op) && isUnsigned(value.getType())
                ? convert(rewriter, loc, value, getSignless(element))
                : makeSignless(rewriter, loc, value);
    operand.set(flip ? flipTopBits(rewriter, loc, value) : value);
  }
  Operation *copy = rewriter.clone(*op);
  Value bits = copy->getResult(0);
  bits.setType(withElement(result.getType(), getSignless(element)));
  if (auto clamp = dyn_cast<tosa::ClampOp>(copy)) {
    auto flipBound = [&](Attribute bound) {
      return IntegerAttr::get(getSignless(element),
                              flipTopBit(cast<IntegerAttr>(bound).getValue()));
    };
    clamp.setMinValAttr(flipBound(clamp.getMinVal()));
    clamp.setMaxValAttr(flipBound(clamp.getMaxVal()));
  }
  if (flip && picksByOrder(op))
    bits = flipTopBits(rewriter, loc, bits);
  rewriter.replaceOp(op, castSignedness(rewriter, loc, bits, element));
}

LogicalResult workarounds::convertTosaToSignless(RewriterBase &rewriter,
                                                 Operation *op) {
  rewriter.setInsertionPoint(op);
  if ((compares(op) || picksByOrder(op)) &&
      hasUnsignedOrder(op->getOperand(0))) {
    rewriteOnSignless(rewriter, op, /*flip=*/true);
    return success();
  }
  // The lowerings of the ops named here handle unsigned types themselves.
  if (onlyMovesElements(op) ||
      isa<tosa::ArgMaxOp, tosa::ConstOp, tosa::MaxPool2dOp, tosa::ReduceMaxOp,
          tosa::ReduceMinOp, tosa::RescaleOp>(op) ||
      (llvm::none_of(op->getOperandTypes(), isUnsigned) &&
       llvm::none_of(op->getResultTypes(), isUnsigned)))
    return success();

  if (auto shift = dyn_cast<tosa::ArithmeticRightShiftOp>(op);
      shift && !shift.getRound())
    op = rewriter.replaceOpWithNewOp<tosa::LogicalRightShiftOp>(
        op, shift.getType(), shift.getInput1(), shift.getInput2());
  rewriter.setInsertionPoint(op);
  if (isa<tosa::AbsOp, tosa::CastOp>(op))
    replaceWithCast(rewriter, op,
                    convert(rewriter, op->getLoc(), op->getOperand(0),
                            getElementTypeOrSelf(op->getResult(0))));
  else if (ignoresSign(op))
    rewriteOnSignless(rewriter, op, /*flip=*/false);
  else
    return op->emitOpError("is not defined on unsigned integers; cast them to "
                           "a wider signless type first");
  return success();
}
