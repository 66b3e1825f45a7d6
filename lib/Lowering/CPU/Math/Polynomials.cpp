// Each function reduces its argument to a small interval, evaluates a minimax
// polynomial there, and reconstructs the result. Coefficients are listed from
// the highest power down.

#include "Polynomials.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <array>
#include <cassert>
#include <cmath>
#include <limits>
#include <numbers>

namespace mlir::tad::cpu {

static Value emitSplat(ImplicitLocOpBuilder &b, Type type, TypedAttr value) {
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, Attribute(value));
  return arith::ConstantOp::create(b, value);
}

Value emitFloat(ImplicitLocOpBuilder &b, Type type, double value) {
  return emitSplat(b, type, b.getFloatAttr(getElementTypeOrSelf(type), value));
}

namespace {
/// Builds arithmetic on one float type, scalar or vector, and on its bits. An
/// operand may be a `double`, for a constant of that type, or an `int`, for one
/// of the integer type of the same width.
class FloatBuilder {
public:
  FloatBuilder(ImplicitLocOpBuilder &b, Type type)
      : isF32(getElementTypeOrSelf(type).isF32()), b(b), type(type),
        bitsType(b.getIntegerType(isF32 ? 32 : 64)) {
    assert((isF32 || getElementTypeOrSelf(type).isF64()) &&
           "no coefficients for this type");
    if (auto vector = dyn_cast<VectorType>(type))
      bitsType = vector.clone(bitsType);
  }

  template <typename Op, typename... Operands>
  Value apply(Operands... operands) {
    // A braced list fixes the order in which constants are created.
    std::array<Value, sizeof...(Operands)> values{get(operands)...};
    return std::apply([&](auto... all) { return Op::create(b, all...); },
                      values);
  }
  Value fma(auto lhs, auto rhs, auto addend) {
    return apply<math::FmaOp>(lhs, rhs, addend);
  }
  Value mul(auto lhs, auto rhs) { return apply<arith::MulFOp>(lhs, rhs); }
  Value add(auto lhs, auto rhs) { return apply<arith::AddFOp>(lhs, rhs); }
  Value sub(auto lhs, auto rhs) { return apply<arith::SubFOp>(lhs, rhs); }
  /// `ifTrue` where the comparison of `x` with `other` holds.
  Value select(Value x, arith::CmpFPredicate predicate, double other,
               auto ifTrue, Value ifFalse) {
    Value holds = arith::CmpFOp::create(b, predicate, x, get(other));
    return apply<arith::SelectOp>(holds, ifTrue, ifFalse);
  }

  /// Horner's scheme, on the coefficients for this type.
  Value polynomial(Value x, ArrayRef<double> forF32, ArrayRef<double> forF64) {
    ArrayRef<double> coefficients = isF32 ? forF32 : forF64;
    Value sum = get(coefficients.front());
    for (double coefficient : coefficients.drop_front())
      sum = fma(sum, x, coefficient);
    return sum;
  }

  /// `limit` where the comparison `x beyond limit` holds, and else `x`, which
  /// includes a NaN.
  Value clamp(Value x, arith::CmpFPredicate beyond, double limit) {
    Value bound = get(limit);
    return apply<arith::SelectOp>(arith::CmpFOp::create(b, beyond, x, bound),
                                  bound, x);
  }

  /// `x = n * c + remainder`, where n is the integer nearest to x / c.
  struct ReducedArgument {
    Value remainder;
    /// An integer whose low bits are n + `bias`.
    Value count;
  };
  /// Cody-Waite reduction. c is the sum of `parts`, each exact in the float
  /// type, so that the remainder is accurate although most bits of `x` cancel.
  ReducedArgument reduce(Value x, ArrayRef<double> parts, int bias) {
    assert(parts.size() >= 2 && "one part is not accurate enough");
    // Adding this leaves no bits for a fraction, so it rounds to an integer.
    double shift = std::ldexp(1.5, getMantissaBits()) + bias;
    Value shifted = fma(x, 1 / (parts[0] + parts[1]), shift);
    Value multiple = add(shifted, -shift);
    for (double part : parts)
      x = fma(multiple, -part, x);
    return {x, toBits(shifted)};
  }

  /// The power of two whose biased exponent is in the low bits of `bits`.
  Value fromExponent(Value bits) {
    return fromBits(apply<arith::ShLIOp>(bits, getMantissaBits()));
  }
  /// A small integer as a float. AVX2 cannot convert one of 64 bits.
  Value toFloat(Value integer) {
    double shift = std::ldexp(1.5, getMantissaBits());
    return add(fromBits(apply<arith::AddIOp>(integer, toBits(get(shift)))),
               -shift);
  }
  Value toBits(Value x) { return arith::BitcastOp::create(b, bitsType, x); }
  Value fromBits(Value x) { return arith::BitcastOp::create(b, type, x); }
  Value isOdd(Value bits) {
    Value low = apply<arith::AndIOp>(bits, 1);
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, low, get(0));
  }

  int getMantissaBits() const { return isF32 ? 23 : 52; }
  int getExponentBias() const { return isF32 ? 127 : 1023; }
  int getSignBit() const { return isF32 ? 31 : 63; }

  bool isF32;

private:
  static Value get(Value value) { return value; }
  Value get(double value) { return emitFloat(b, type, value); }
  Value get(int value) {
    return emitSplat(b, bitsType,
                     b.getIntegerAttr(getElementTypeOrSelf(bitsType), value));
  }

  ImplicitLocOpBuilder &b;
  Type type;
  Type bitsType;
};
} // namespace

static FloatBuilder::ReducedArgument reduceByLn2(FloatBuilder &a, Value x,
                                                 int bias) {
  return a.isF32
             ? a.reduce(x, {0x1.62e43p-1, -0x1.05c61p-29}, bias)
             : a.reduce(x, {std::numbers::ln2, 0x1.abc9e3b39803fp-56}, bias);
}

/// (exp(r) - 1 - r) / r^2, for |r| up to ln(2) / 2.
static Value emitExpTail(FloatBuilder &a, Value r) {
  return a.polynomial(
      r, {0.00139464485, 0.00836658292, 0.0416662805, 0.166665435, 0.5},
      {2.5114384869453492e-08, 2.7626320880888576e-07, 2.755722821665453e-06,
       2.4801504459858369e-05, 0.00019841269902766797, 0.0013888888932367684,
       0.0083333333333146901, 0.041666666666573655, 0.16666666666666685,
       0.50000000000000056});
}

/// With x = n ln 2 + r, exp(x) is 2^n exp(r).
Value emitExp(ImplicitLocOpBuilder &b, Value x) {
  FloatBuilder a(b, x.getType());
  // Beyond these limits the result is zero or infinity.
  x = a.clamp(x, arith::CmpFPredicate::OLT, a.isF32 ? -105 : -747);
  x = a.clamp(x, arith::CmpFPredicate::OGT, a.isF32 ? 89 : 710);
  auto [r, count] = reduceByLn2(a, x, 2 * a.getExponentBias());
  Value mantissa = a.fma(a.fma(emitExpTail(a, r), r, 1.0), r, 1.0);
  // 2^n itself may be out of range, so scale by two halves of it. Only the
  // second product rounds, even if the result is denormal.
  Value half = a.apply<arith::ShRUIOp>(count, 1);
  Value partly = a.mul(mantissa, a.fromExponent(half));
  return a.mul(partly, a.fromExponent(a.apply<arith::SubIOp>(count, half)));
}

/// 1 + x is rounded to 2^n (1 + f), with 1 + f between 1 / sqrt 2 and sqrt 2.
/// With s = f / (2 + f), log(1 + f) is 2 atanh s = f - s (f - s^2 P(s^2)), in
/// which the leading term is exact.
Value emitLog1p(ImplicitLocOpBuilder &b, Value x) {
  FloatBuilder a(b, x.getType());
  Value sum = a.add(x, 1.0);
  Value bits = a.toBits(sum);
  Value one = a.toBits(emitFloat(b, x.getType(), 1));
  Value least = a.toBits(emitFloat(b, x.getType(), std::numbers::sqrt2 / 2));
  Value count = a.apply<arith::ShRSIOp>(a.apply<arith::SubIOp>(bits, least),
                                        a.getMantissaBits());
  Value exponent = a.apply<arith::ShLIOp>(count, a.getMantissaBits());
  Value f = a.add(a.fromBits(a.apply<arith::SubIOp>(bits, exponent)), -1.0);
  Value n = a.toFloat(count);

  Value s = a.apply<arith::DivFOp>(f, a.add(f, 2.0));
  Value square = a.mul(s, s);
  Value series =
      a.mul(square, a.polynomial(square, {0.295799494, 0.399887806, 0.66666685},
                                 {0.14616449685043406, 0.15331721600556042,
                                  0.18182889125261723, 0.2222221113479508,
                                  0.28571428625975487, 0.39999999999899505,
                                  0.666666666666667}));
  // What the sum has lost, times the slope of the logarithm there. That is
  // 2^-n (1 - s) / (1 + s), of which a few digits are enough.
  Value scale = a.fromBits(
      a.apply<arith::MaxSIOp>(a.apply<arith::SubIOp>(one, exponent), 0));
  Value lost = a.mul(a.sub(x, a.add(sum, -1.0)), scale);
  Value correction = a.mul(lost, a.fma(a.sub(square, s), 2.0, 1.0));

  // The high part of ln 2 has so few bits that its multiples are exact.
  double high = a.isF32 ? 0x1.62e4p-1 : 0x1.62e42fefa38p-1;
  double low = a.isF32 ? 0x1.7f7d1cp-20 : 0x1.ef35793c7673p-45;
  // s f = f^2 / 2 - s f^2 / 2, which keeps the error of s out of the second
  // term too.
  Value half = a.mul(a.mul(f, 0.5), f);
  Value rest = a.fma(s, a.add(half, series), a.fma(n, low, correction));
  Value result = a.fma(n, high, a.add(f, a.sub(rest, half)));

  constexpr double infinity = std::numeric_limits<double>::infinity();
  using Predicate = arith::CmpFPredicate;
  result = a.select(x, Predicate::OEQ, -1, -infinity, result);
  result = a.select(x, Predicate::OLT, -1, std::nan(""), result);
  // Infinity, a NaN, and a zero with its sign
  result = a.select(x, Predicate::UEQ, infinity, x, result);
  return a.select(x, Predicate::OEQ, 0, x, result);
}

/// With e = exp(2|x|) - 1, tanh |x| is e / (e + 2), which does not cancel.
Value emitTanh(ImplicitLocOpBuilder &b, Value x) {
  FloatBuilder a(b, x.getType());
  Value magnitude = a.clamp(a.apply<math::AbsFOp>(x), arith::CmpFPredicate::OGT,
                            a.isF32 ? 10 : 20);
  auto [r, count] =
      reduceByLn2(a, a.add(magnitude, magnitude), a.getExponentBias());
  Value tail = emitExpTail(a, r);
  Value small = a.fma(tail, a.mul(r, r), r);
  Value scale = a.fromExponent(count);
  Value e = a.fma(small, scale, a.add(scale, -1.0));
  return a.apply<math::CopySignOp>(a.apply<arith::DivFOp>(e, a.add(e, 2.0)), x);
}

/// With |x| = n pi/2 + r, sin |x| is sin r, cos r, -sin r or -cos r, by n
/// mod 4. The cosine is the same, one quadrant on.
Value emitSinOrCos(ImplicitLocOpBuilder &b, Value x, bool isCosine) {
  FloatBuilder a(b, x.getType());
  Value magnitude = a.apply<math::AbsFOp>(x);
  auto [r, quadrant] =
      a.isF32 ? a.reduce(magnitude,
                         {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50}, 0)
              : a.reduce(magnitude,
                         {std::numbers::pi / 2, 0x1.1a62633145c07p-54,
                          -0x1.f1976b7ed8fbcp-110},
                         0);
  Value square = a.mul(r, r);
  Value odd = a.polynomial(
      square, {-0.000195108383, 0.00833213143, -0.166666538},
      {1.5893579819285844e-10, -2.5050703967797646e-08, 2.7557313355553051e-06,
       -0.00019841269828868807, 0.0083333333333212838, -0.16666666666666627});
  Value sine = a.fma(odd, a.mul(square, r), r);
  Value even = a.polynomial(
      square, {2.4431205e-05, -0.0013887306, 0.0416666456, -0.5, 1},
      {-1.1357433740534828e-11, 2.0875681603438595e-09, -2.7557314054649865e-07,
       2.4801587288485803e-05, -0.001388888888887259, 0.041666666666666588,
       -0.5, 1});

  if (isCosine)
    quadrant = a.apply<arith::AddIOp>(quadrant, 1);
  Value chosen = a.apply<arith::SelectOp>(a.isOdd(quadrant), even, sine);
  Value sign = a.apply<arith::ShLIOp>(a.apply<arith::ShRUIOp>(quadrant, 1),
                                      a.getSignBit());
  if (!isCosine) {
    Value bits = a.toBits(x);
    sign = a.apply<arith::XOrIOp>(
        sign, a.apply<arith::XOrIOp>(bits, a.toBits(magnitude)));
  }
  return a.fromBits(a.apply<arith::XOrIOp>(a.toBits(chosen), sign));
}

} // namespace mlir::tad::cpu
