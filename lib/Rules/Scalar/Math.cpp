// Rules of the `math` dialect: for each op, its slope at `x`, where it is `y`.

#include "Rules/Families.h"
#include "tensorad/Rules/Expr.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::math;
using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2;

static Expr signOf(Expr x) { return x.make<CopySignOp>(x.constant(1), x); }

/// The slope of the absolute value, which is 0 at its kink.
static Expr absSlope(Expr x) {
  Expr zero = x.constant(0), sign = signOf(x);
  return where(isEqual(x, zero), zero, sign);
}

/// 1 - x², without cancellation near 1.
static Expr oneMinusSquare(Expr x) { return (1 - x) * (x + 1); }

static const llvm::fltSemantics &getSemantics(Expr x) {
  return cast<FloatType>(getElementTypeOrSelf(x.getType())).getFloatSemantics();
}

/// 1 / √(x² + 1). Long before x² overflows, the 1 is lost in rounding.
static Expr asinhSlope(Expr x) {
  int precision = APFloat::semanticsPrecision(getSemantics(x));
  Expr size = apply<AbsFOp>(x), far = 1 / size,
       near = apply<RsqrtOp>(x * x + 1);
  Expr limit = x.constant(std::ldexp(2, precision / 2));
  return where(compare(arith::CmpFPredicate::OGT, size, limit), far, near);
}

static Expr gaussian(Expr x) { return apply<ExpOp>(-(x * x)); }

/// xᵖ⁻¹. A narrow float may round p - 1 back to p, and so lose the sign.
static Expr lowerPower(Expr base, Expr power) {
  Type type = base.getType(), wide = widenToF32(type);
  if (wide == type)
    return base.make<PowFOp>(base, power - 1);
  return base.make<arith::TruncFOp>(
      type, base.make<PowFOp>(base.make<arith::ExtFOp>(wide, base),
                              power.make<arith::ExtFOp>(wide, power) - 1));
}

static Expr powTangent(Dual base, Dual power, Expr y) {
  Expr byBase = chain(base.d, chain(power, lowerPower(base, power)));
  // A power of 0 does not change with the exponent.
  Expr nonzero = where(isEqual(base, base.constant(0)), base.constant(1), base);
  return byBase + chain(power.d, chain(y, apply<LogOp>(nonzero)));
}

static Expr powiTangent(Dual base, Expr power) {
  Expr factor = base.make<arith::SIToFPOp>(base.getType(), power);
  // One less than the lowest power of a narrow type would wrap around.
  if (getElementTypeOrSelf(power.getType()).getIntOrFloatBitWidth() < 32) {
    Type wide = IntegerType::get(power.getType().getContext(), 32);
    power =
        power.make<arith::ExtSIOp>(withElement(power.getType(), wide), power);
  }
  Expr lowered = base.make<arith::SubIOp>(power, power.constant(1));
  return chain(base.d, chain(factor, base.make<FPowIOp>(base, lowered)));
}

static Expr atan2Tangent(Dual y, Dual x) {
  // In units of the larger operand, the squares neither overflow nor vanish.
  Expr sizeOfX = apply<AbsFOp>(x), sizeOfY = apply<AbsFOp>(y);
  Expr larger = x.make<arith::MaximumFOp>(sizeOfX, sizeOfY);
  int lowest = std::max(APFloat::semanticsMinExponent(getSemantics(x)), -1022);
  Expr unit =
      x.make<arith::MaximumFOp>(larger, x.constant(std::ldexp(1, lowest)));
  unit = x.make<DetachOp>(unit, /*level=*/IntegerAttr());
  Expr u = x / unit, v = y / unit, uSquared = u * u;
  Expr scale = 1 / (unit * (uSquared + v * v));
  Expr byY = chain(y.d, chain(u, scale));
  return byY - chain(x.d, chain(v, scale));
}

static void jvpSincos(SincosOp op, JvpEngine &engine) {
  Dual x(engine, op.getLoc(), op.getOperand());
  Expr sine(engine, op.getLoc(), op.getSin());
  Expr cosine(engine, op.getLoc(), op.getCos());
  engine.setTangent(sine, chain(x.d, cosine));
  engine.setTangent(cosine, chain(x.d, -sine));
}

void tad::addMathRules(RuleSet &rules) {
  // clang-format off
  addSlope<AbsFOp>(rules, [](Expr x, Expr y) { return absSlope(x); });
  addSlope<AcosOp>(rules, [](Expr x, Expr y) { return -apply<RsqrtOp>(oneMinusSquare(x)); });
  addSlope<AcoshOp>(rules, [](Expr x, Expr y) { return apply<RsqrtOp>(x - 1) / apply<SqrtOp>(x + 1); });
  addSlope<AsinOp>(rules, [](Expr x, Expr y) { return apply<RsqrtOp>(oneMinusSquare(x)); });
  addSlope<AsinhOp>(rules, [](Expr x, Expr y) { return asinhSlope(x); });
  addSlope<AtanOp>(rules, [](Expr x, Expr y) { return 1 / (x * x + 1); });
  addSlope<AtanhOp>(rules, [](Expr x, Expr y) { return 1 / oneMinusSquare(x); });
  addSlope<CbrtOp>(rules, [](Expr x, Expr y) { return 1 / (3 * y * y); });
  addSlope<CosOp>(rules, [](Expr x, Expr y) { return -apply<SinOp>(x); });
  addSlope<CoshOp>(rules, [](Expr x, Expr y) { return apply<SinhOp>(x); });
  addSlope<ErfOp>(rules, [](Expr x, Expr y) { return 2 * inv_sqrtpi * gaussian(x); });
  addSlope<ErfcOp>(rules, [](Expr x, Expr y) { return -2 * inv_sqrtpi * gaussian(x); });
  addSlope<ExpOp>(rules, [](Expr x, Expr y) { return y; });
  addSlope<Exp2Op>(rules, [](Expr x, Expr y) { return ln2 * y; });
  addSlope<ExpM1Op>(rules, [](Expr x, Expr y) { return apply<ExpOp>(x); });
  addSlope<LogOp>(rules, [](Expr x, Expr y) { return 1 / x; });
  addSlope<Log10Op>(rules, [](Expr x, Expr y) { return 1 / ln10 / x; });
  addSlope<Log1pOp>(rules, [](Expr x, Expr y) { return 1 / (x + 1); });
  addSlope<Log2Op>(rules, [](Expr x, Expr y) { return 1 / ln2 / x; });
  addSlope<RsqrtOp>(rules, [](Expr x, Expr y) { return -0.5 * y * (y * y); });
  addSlope<SinOp>(rules, [](Expr x, Expr y) { return apply<CosOp>(x); });
  addSlope<SinhOp>(rules, [](Expr x, Expr y) { return apply<CoshOp>(x); });
  addSlope<SqrtOp>(rules, [](Expr x, Expr y) { return 0.5 / y; });
  addSlope<TanOp>(rules, [](Expr x, Expr y) { return y * y + 1; });
  addSlope<TanhOp>(rules, [](Expr x, Expr y) { return 1 - y * y; });

  addTangent<Atan2Op>(rules, [](Dual y, Dual x, Expr) { return atan2Tangent(y, x); });
  addTangent<CopySignOp>(rules, [](Dual x, Dual sign, Expr) { return chain(x.d, absSlope(x) * signOf(sign)); });
  addTangent<FPowIOp>(rules, [](Dual x, Dual n, Expr) { return powiTangent(x, n); });
  addTangent<PowFOp>(rules, [](Dual x, Dual p, Expr y) { return powTangent(x, p, y); });
  // clang-format on
  rules.add<SincosOp, jvpSincos>();

  rules.add<CeilOp, jvpZero>();
  rules.add<FloorOp, jvpZero>();
  rules.add<RoundEvenOp, jvpZero>();
  rules.add<RoundOp, jvpZero>();
  rules.add<TruncOp, jvpZero>();
}
