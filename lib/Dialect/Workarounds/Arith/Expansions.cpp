// Expansions of the arithmetic that upstream lowers wrongly at the ends of a
// type's range, or not at all for some types.

#include "Dialect/Utils/Numbers.h"
#include "Dialect/Workarounds/Arith.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tad;
using arith::CmpIPredicate;

static Value createInteger(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return createSplat(b, type,
                     b.getIntegerAttr(getElementTypeOrSelf(type), value));
}

/// The lowerings of `index.ceildivs` and `index.floordivs` negate the dividend,
/// which overflows near the lowest index. Those of `arith` do not:
///
///   index.ceildivs %a, %b  ->  arith.ceildivsi %a, %b : index
///
/// Reproducer: Arith/index-division.mlir
template <typename IndexOp, typename ArithOp>
static LogicalResult divideAsArith(IndexOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<ArithOp>(op, op.getLhs(), op.getRhs());
  return success();
}

/// On `index`, the lowering of `arith.addui_extended` makes invalid IR.
///
///   %sum, %carry = arith.addui_extended %a, %b
/// ->
///   %sum = arith.addi %a, %b
///   %carry = arith.cmpi ult, %sum, %a
///
/// Reproducer: Arith/index-carry.mlir
static LogicalResult expandCarry(arith::AddUIExtendedOp op,
                                 PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value sum = arith::AddIOp::create(b, op.getLhs(), op.getRhs());
  Value carry = arith::CmpIOp::create(b, CmpIPredicate::ult, sum, op.getLhs());
  rewriter.replaceOp(op, {sum, carry});
  return success();
}

/// Only `--convert-math-to-funcs` lowers `math.ipowi`. It skips `index`, and
/// folds every other op of the module. This squares and multiplies:
///
///   math.ipowi %base, %exponent
/// ->
///   scf.while (%product = 1, %square = %base, %bits = %exponent)
///
/// Reproducer: Arith/index-power.mlir
static LogicalResult expandIntegerPower(math::IPowIOp op,
                                        PatternRewriter &rewriter) {
  Type type = op.getType();
  auto vector = dyn_cast<VectorType>(type);
  if (vector && vector.getRank() > 1)
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value zero = createInteger(b, type, 0);
  Value one = createInteger(b, type, 1);
  auto differs = [&](Value lhs, Value rhs) -> Value {
    return arith::CmpIOp::create(b, CmpIPredicate::ne, lhs, rhs);
  };
  // The state is the product so far, a power of the base, and the bits left.
  auto test = [&](OpBuilder &, Location, ValueRange state) {
    Value goesOn = differs(state[2], zero);
    if (vector)
      goesOn =
          vector::ReductionOp::create(b, vector::CombiningKind::OR, goesOn);
    scf::ConditionOp::create(b, goesOn, state);
  };
  auto step = [&](OpBuilder &, Location, ValueRange state) {
    Value isOdd = differs(arith::AndIOp::create(b, state[2], one), zero);
    Value factor = arith::SelectOp::create(b, isOdd, state[1], one);
    Value product = arith::MulIOp::create(b, state[0], factor);
    Value square = arith::MulIOp::create(b, state[1], state[1]);
    // A shift of an `i1` by 1 would be poison.
    Value rest = getElementTypeOrSelf(type).isInteger(1)
                     ? zero
                     : arith::ShRUIOp::create(b, state[2], one);
    scf::YieldOp::create(b, ValueRange{product, square, rest});
  };
  Value power = scf::WhileOp::create(b, TypeRange{type, type, type},
                                     ValueRange{one, op.getLhs(), op.getRhs()},
                                     test, step)
                    .getResult(0);

  // Only 1 and -1 have negative powers that are not rounded to 0.
  Value isLarge = differs(math::AbsIOp::create(b, op.getLhs()), one);
  Value isNegative =
      arith::CmpIOp::create(b, CmpIPredicate::slt, op.getRhs(), zero);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(
      op, arith::AndIOp::create(b, isLarge, isNegative), zero, power);
  return success();
}

/// An `f8E8M0FNU` is the exponent of an `f32`, and upstream shifts it there:
///
///   arith.bitcast (arith.shli %exponent, 23) : i32 to f32
///
/// That turns its lowest value, 2^-127, into 0, since as an `f32` it is
/// subnormal.
///
/// Reproducer: Arith/lowest-exponent.mlir
static LogicalResult extendF8E8M0(arith::ExtFOp op, PatternRewriter &rewriter) {
  if (!isa<Float8E8M0FNUType>(getElementTypeOrSelf(op.getIn())))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto like = [&](Type element) -> Type {
    auto vector = dyn_cast<VectorType>(op.getType());
    return vector ? vector.clone(element) : element;
  };
  Type bitsType = like(b.getI32Type());
  auto constant = [&](int64_t n) { return createInteger(b, bitsType, n); };
  Value exponent = arith::ExtUIOp::create(
      b, bitsType,
      arith::BitcastOp::create(b, like(b.getI8Type()), op.getIn()));
  Value bits = arith::ShLIOp::create(b, exponent, constant(23));
  // The top bit of the mantissa makes 2^-127 of 0, and NaN of infinity.
  for (int64_t end : {0, 255}) {
    Value isEnd =
        arith::CmpIOp::create(b, CmpIPredicate::eq, exponent, constant(end));
    bits = arith::SelectOp::create(b, isEnd, constant((end << 23) | (1 << 22)),
                                   bits);
  }
  Value result = arith::BitcastOp::create(b, like(b.getF32Type()), bits);
  rewriter.replaceOp(op, convertNumber(b, result, op.getType()));
  return success();
}

void workarounds::populateArithExpansionPatterns(RewritePatternSet &patterns) {
  patterns.add(divideAsArith<index::CeilDivSOp, arith::CeilDivSIOp>);
  patterns.add(divideAsArith<index::FloorDivSOp, arith::FloorDivSIOp>);
  patterns.add(expandCarry);
  patterns.add(expandIntegerPower);
  patterns.add(extendF8E8M0, /*benefit=*/2);
}
