// Operations on each element, with broadcasting and type promotion.

#include "Tracer/Tensor/Op.h"
#include "tensorad/Tracer/Control.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tensorad {
using namespace detail;
using std::numbers::pi;

// These define `name`, whose body follows and has the tensor `x`, or `a` and
// `b`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define UNARY(name)                                                            \
  static Tensor name##Body(const Tensor &x);                                   \
  Tensor name(Operand x) { return Op(#name, x.at, x)(name##Body); }            \
  static Tensor name##Body(const Tensor &x)
#define BINARY(name)                                                           \
  static Tensor name##Body(const Tensor &a, const Tensor &b);                  \
  Tensor name(Operand a, Operand b) {                                          \
    return Op(#name, a.at, a, b)(name##Body);                                  \
  }                                                                            \
  static Tensor name##Body(const Tensor &a, const Tensor &b)
#define UNARY_ALIAS(name, original)                                            \
  Tensor name(Operand x) { return original(x); }
#define BINARY_ALIAS(name, original)                                           \
  Tensor name(Operand a, Operand b) { return original(a, b); }
#define MATH(name)                                                             \
  UNARY(name) { return inMath("math." #name, x); }
// NOLINTEND(bugprone-macro-parentheses)

static Values promote(const Leaves &operands, DType dtype) {
  Type type{dtype, broadcastShapes(operands)};
  return mapEach(operands, [&](const Tensor &x) { return convert(x, type); });
}

/// The type in which to compute a result of `dtype`, so that an operand of rank
/// 0 that yields to that type does not lose its value first.
static DType workingType(const Leaves &operands, DType dtype) {
  for (const Tensor &x : operands) {
    if (x.ndim() > 0 || x.dtype() == dtype)
      continue;
    if (is_floating_point(dtype))
      return accumulatorType(dtype);
    std::optional<long double> known = knownNumber(x);
    if (x.dtype() == i64 &&
        (!known || *known < INT32_MIN || *known > INT32_MAX))
      return i64;
  }
  return dtype;
}

static Tensor compute(const char *op, const Leaves &operands, DType dtype) {
  Values wide = promote(operands, workingType(operands, dtype));
  return makeTensor(prim::cast(prim::map(op, std::move(wide)), dtype));
}

/// Applies the op for the operands' common type, which is null if it has none.
static Tensor combine(const Leaves &operands, const char *forFloat,
                      const char *forInteger, const char *forBool) {
  DType dtype = resultType(operands);
  const char *op = prim::choose(dtype, forFloat, forInteger, forBool);
  if (!op)
    misuse("this is not defined for ", dtype);
  return compute(op, operands, dtype);
}

static Tensor inMath(const char *op, const Tensor &x) {
  return inFloat(x, [&](const Tensor &wide) {
    return makeTensor(prim::map(op, {valueOf(wide)}));
  });
}

/// `body` of two operands in a float type of at least 32 bits.
template <typename Body>
static Tensor inFloat(const Tensor &a, const Tensor &b, const Body &body) {
  DType dtype = floatType(resultType({a, b}));
  Values wide = promote({a, b}, accumulatorType(dtype));
  return body(makeTensor(wide[0]), makeTensor(wide[1])).astype(dtype);
}

static Tensor inMath(const char *op, const Tensor &a, const Tensor &b) {
  return inFloat(a, b, [&](const Tensor &a, const Tensor &b) {
    return combine({a, b}, op, nullptr, nullptr);
  });
}

Tensor detail::chainProduct(const Tensor &a, const Tensor &b) {
  return combine({a, b}, "tad.chain_mul", nullptr, nullptr);
}

/// Marks `result` as sparse if `any` or all of the operands are sparse like it.
static Tensor keepSparse(Tensor result, const Leaves &operands,
                         bool any = true) {
  auto isSparse = [&](const Tensor &x) {
    const Value &value = implOf(x).value;
    return value && value->isSparse && value->type == typeOf(result);
  };
  implOf(result).value->isSparse =
      any ? std::ranges::any_of(operands, isSparse)
          : std::ranges::all_of(operands, isSparse);
  return result;
}

// Arithmetic.

UNARY(neg) {
  return keepSparse(
      makeTensor(prim::negate(convert(x, {resultType({x}), x.shape()}))), {x});
}
BINARY(add) {
  return keepSparse(combine({a, b}, "arith.addf", "arith.addi", "arith.ori"),
                    {a, b}, /*any=*/false);
}
BINARY(sub) {
  return keepSparse(combine({a, b}, "arith.subf", "arith.subi", nullptr),
                    {a, b},
                    /*any=*/false);
}
BINARY(mul) {
  return keepSparse(combine({a, b}, "arith.mulf", "arith.muli", "arith.andi"),
                    {a, b});
}
BINARY(div) {
  DType dtype = floatType(resultType({a, b}));
  return keepSparse(compute("arith.divf", {a, b}, dtype), {a});
}
BINARY(fmod) {
  bool isSafe =
      is_floating_point(resultType({a, b})) || knownNumber(b).value_or(0) != 0;
  Tensor dividend = a;
  if (!isSafe) {
    dividend = makeTensor(prim::mayFail(valueOf(a)));
    dividend.impl()->isWeak = implOf(a).isWeak;
  }
  return combine({dividend, b}, "arith.remf", "arith.remsi", nullptr);
}
BINARY(remainder) {
  Tensor rest = fmod(a, b);
  return where(rest != 0 && (rest < 0) != (b < 0), rest + b, rest);
}
BINARY(floor_divide) {
  Tensor multiple = a - remainder(a, b);
  if (multiple.is_floating_point())
    return where(b == 0 || isinf(a), floor(a / b), round(multiple / b));
  return combine({multiple, b}, nullptr, "arith.divsi", nullptr);
}
UNARY(square) { return x * x; }
UNARY(reciprocal) { return 1 / x; }
UNARY(abs) {
  return x.dtype() == bool_ ? fresh(x)
                            : combine({x}, "math.absf", "math.absi", nullptr);
}
UNARY(sign) {
  if (x.dtype() == bool_)
    return fresh(x);
  // `floor` keeps a zero or a NaN, and has no slope.
  return where(x > 0, 1, where(x < 0, -1, floor(x)));
}

/// By repeated squaring.
static Tensor integerPower(const Tensor &base, const Tensor &exponent) {
  Type type{resultType({base, exponent}), broadcastShapes({base, exponent})};
  auto step = [](const Leaves &state) {
    const Tensor &power = state[0], &factor = state[1], &rest = state[2];
    return Leaves{where((rest & 1) != 0, power * factor, power),
                  factor * factor, right_shift(rest, 1)};
  };
  Leaves start = {makeTensor(prim::full(type, 1)),
                  makeTensor(convert(base, type)),
                  makeTensor(convert(exponent, type))};
  Tensor power =
      countedLoop(0, 8 * byteWidth(type.dtype) - 1, 1, step, start)[0];
  return where(exponent < 0 && abs(base) != 1, 0, power);
}

BINARY(pow) {
  DType dtype = resultType({a, b});
  std::optional<long double> known = implOf(b).isWeak ? knownNumber(b) : None;
  if (known && *known < 0 && !is_floating_point(dtype))
    misuse("an integer cannot be raised to a negative integer power");
  Tensor x = makeTensor(prim::cast(valueOf(a), dtype));
  if (known == 1)
    return x;
  if (known == 2)
    return x * x;
  if (known == 3)
    return x * x * x;
  if (known == 4)
    return square(x * x);
  if (known == 0.5)
    return sqrt(x);
  return is_floating_point(dtype) ? inMath("math.powf", a, b)
                                  : integerPower(a, b);
}

BINARY(maximum) {
  return combine({a, b}, "arith.maximumf", "arith.maxsi", "arith.ori");
}
BINARY(minimum) {
  return combine({a, b}, "arith.minimumf", "arith.minsi", "arith.andi");
}
BINARY(fmax) {
  return combine({a, b}, "arith.maxnumf", "arith.maxsi", "arith.ori");
}
BINARY(fmin) {
  return combine({a, b}, "arith.minnumf", "arith.minsi", "arith.andi");
}
BINARY(clamp_min) { return where(a < b, b, a); }
BINARY(clamp_max) { return where(a > b, b, a); }

// Rounding.

static Tensor roundBy(const char *op, const Tensor &x) {
  return x.is_floating_point() ? inMath(op, x) : fresh(x);
}
UNARY(floor) { return roundBy("math.floor", x); }
UNARY(ceil) { return roundBy("math.ceil", x); }
UNARY(round) { return roundBy("math.roundeven", x); }
UNARY(trunc) { return roundBy("math.trunc", x); }
UNARY(frac) { return x - trunc(x); }

// Functions of floats.

// clang-format off
MATH(sqrt) MATH(rsqrt) MATH(cbrt) MATH(erf) MATH(erfc)
MATH(exp) MATH(exp2) MATH(expm1) MATH(log) MATH(log2) MATH(log10) MATH(log1p)
MATH(sin) MATH(cos) MATH(tan) MATH(asin) MATH(acos) MATH(atan)
MATH(sinh) MATH(cosh) MATH(tanh) MATH(asinh) MATH(acosh) MATH(atanh)

BINARY(atan2) { return inMath("math.atan2", a, b); }
// clang-format on
BINARY(copysign) { return inMath("math.copysign", a, b); }
UNARY(deg2rad) { return x * (pi / 180); }
UNARY(rad2deg) { return x * (180 / pi); }
UNARY(logit) {
  return inFloat(x, [](const Tensor &p) { return log(p / (1 - p)); });
}
UNARY(sinc) {
  return inFloat(x, [](const Tensor &x) {
    // Near 0 the quotient's derivatives cancel, and its series does not.
    Tensor t = pi * x, s = t * t, isSmall = s < 0.01,
           safe = where(isSmall, 1, t);
    Tensor series = 1 - s / 6 * (1 - s / 20 * (1 - s / 42 * (1 - s / 72)));
    return where(isSmall, series, sin(safe) / safe);
  });
}
BINARY(hypot) {
  return inFloat(a, b, [](const Tensor &a, const Tensor &b) {
    Tensor most = constantOf(maximum(abs(a), abs(b)));
    Tensor scale = where(most > 0 && isfinite(most), most, 1);
    return scale * sqrt(square(a / scale) + square(b / scale));
  });
}
BINARY(xlogy) {
  return inFloat(a, b, [](const Tensor &a, const Tensor &b) {
    return a * log(where(a == 0 && (b <= 0 || isinf(b)), 1, b));
  });
}

// Comparisons and logic.

static Tensor compare(const Tensor &a, const Tensor &b, const char *forFloat,
                      const char *forInteger, const char *forBool) {
  // A float is rounded first, so that `full(1, 0.1, f16) == 0.1`.
  DType dtype = resultType({a, b});
  if (!is_floating_point(dtype))
    dtype = workingType({a, b}, dtype);
  const char *op = prim::choose(dtype, forFloat, forInteger, forBool);
  return makeTensor(prim::map(op, promote({a, b}, dtype), bool_));
}
// clang-format off
BINARY(eq) { return compare(a, b, "arith.cmpf oeq,", "arith.cmpi eq,", "arith.cmpi eq,"); }
BINARY(ne) { return compare(a, b, "arith.cmpf une,", "arith.cmpi ne,", "arith.cmpi ne,"); }
BINARY(lt) { return compare(a, b, "arith.cmpf olt,", "arith.cmpi slt,", "arith.cmpi ult,"); }
BINARY(le) { return compare(a, b, "arith.cmpf ole,", "arith.cmpi sle,", "arith.cmpi ule,"); }
BINARY(gt) { return compare(a, b, "arith.cmpf ogt,", "arith.cmpi sgt,", "arith.cmpi ugt,"); }
BINARY(ge) { return compare(a, b, "arith.cmpf oge,", "arith.cmpi sge,", "arith.cmpi uge,"); }
// clang-format on
UNARY(isnan) { return ne(x, x); }
UNARY(isinf) { return abs(x) == HUGE_VAL; }
UNARY(isfinite) { return abs(x) < HUGE_VAL; }
UNARY(signbit) { return copysign(1, x) < 0; }

BINARY(bitwise_and) {
  return combine({a, b}, nullptr, "arith.andi", "arith.andi");
}
BINARY(bitwise_or) {
  return combine({a, b}, nullptr, "arith.ori", "arith.ori");
}
BINARY(bitwise_xor) {
  return combine({a, b}, nullptr, "arith.xori", "arith.xori");
}
UNARY(bitwise_not) { return x.dtype() == bool_ ? x ^ true : x ^ -1; }
UNARY(logical_not) { return ~x.astype(bool_); }
BINARY(logical_and) { return a.astype(bool_) & b.astype(bool_); }
BINARY(logical_or) { return a.astype(bool_) | b.astype(bool_); }
BINARY(logical_xor) { return a.astype(bool_) ^ b.astype(bool_); }

/// In the IR, a shift by the type's width or more has no defined result.
static Tensor shift(const char *op, const Tensor &a, const Tensor &b,
                    const Tensor &beyond) {
  Tensor fits = b >= 0 && b < 8 * byteWidth(resultType({a, b}));
  Tensor count = where(fits, b, 0).astype(resultType({a, b}));
  return where(fits, combine({a, count}, nullptr, op, nullptr), beyond);
}
BINARY(left_shift) { return shift("arith.shli", a, b, Operand(0)); }
BINARY(right_shift) {
  return shift("arith.shrsi", a, b, -(a < 0).astype(resultType({a, b})));
}

// clang-format off
UNARY_ALIAS(negative, neg) UNARY_ALIAS(absolute, abs)
UNARY_ALIAS(arcsin, asin) UNARY_ALIAS(arccos, acos) UNARY_ALIAS(arctan, atan)
UNARY_ALIAS(arcsinh, asinh) UNARY_ALIAS(arccosh, acosh) UNARY_ALIAS(arctanh, atanh)
BINARY_ALIAS(subtract, sub) BINARY_ALIAS(multiply, mul) BINARY_ALIAS(divide, div)
BINARY_ALIAS(true_divide, div) BINARY_ALIAS(mod, remainder) BINARY_ALIAS(power, pow)
BINARY_ALIAS(arctan2, atan2) BINARY_ALIAS(not_equal, ne) BINARY_ALIAS(less, lt)
BINARY_ALIAS(less_equal, le) BINARY_ALIAS(greater, gt) BINARY_ALIAS(greater_equal, ge)

// Operations of more operands.

Tensor where(Operand condition, Operand a, Operand b) {
  // clang-format on
  return Op("where", condition.at, condition, a,
            b)([](const Tensor &condition, const Tensor &a, const Tensor &b) {
    Type type{resultType({a, b}), broadcastShapes({condition, a, b})};
    return prim::select(convert(condition, type.with(bool_)), convert(a, type),
                        convert(b, type));
  });
}

Tensor max(const Tensor &x, const Tensor &other, Location at) {
  return maximum({x, at}, other);
}

Tensor min(const Tensor &x, const Tensor &other, Location at) {
  return minimum({x, at}, other);
}

Tensor clamp(const Tensor &x, Operand min, Operand max, Location at) {
  return Op("clamp", at, x, min,
            max)([](const Tensor &x, const Tensor &low, const Tensor &high) {
    Tensor raised = low.defined() ? clamp_min(x, low) : fresh(x);
    return high.defined() ? clamp_max(raised, high) : raised;
  });
}

Tensor clip(const Tensor &x, Operand min, Operand max, Location at) {
  return clamp(x, min, max, at);
}

Tensor lerp(const Tensor &x, Operand end, Operand weight, Location at) {
  return Op("lerp", at, x, end, weight)(
      [](auto &x, auto &end, auto &weight) { return x + weight * (end - x); });
}

Tensor addcmul(const Tensor &x, Operand a, Operand b, Operand value,
               Location at) {
  return Op("addcmul", at, x, a, b, value)(
      [](auto &x, auto &a, auto &b, auto &value) { return x + a * b * value; });
}

Tensor addcdiv(const Tensor &x, Operand a, Operand b, Operand value,
               Location at) {
  return Op("addcdiv", at, x, a, b, value)(
      [](auto &x, auto &a, auto &b, auto &value) { return x + a / b * value; });
}

Tensor masked_fill(const Tensor &x, const Tensor &mask, Operand value,
                   Location at) {
  return Op("masked_fill", at, x, mask,
            value)([](auto &x, auto &mask, auto &value) {
    return where(mask, value.astype(x.dtype()), x);
  });
}

Tensor nan_to_num(const Tensor &x, double nan, Location at) {
  return Op("nan_to_num", at, x)([&](const Tensor &x) {
    if (!x.is_floating_point())
      return fresh(x);
    constexpr double greatest[] = {0x1.ffcp15, 0x1.fep127, 0x1.fffffep127,
                                   0x1.fffffffffffffp1023};
    double most = greatest[static_cast<int>(x.dtype()) - static_cast<int>(f16)];
    return where(isnan(x), nan, clamp(x, -most, most));
  });
}

Tensor isclose(const Tensor &x, Operand other, double rtol, double atol,
               Location at) {
  return Op("isclose", at, x, other)([&](const Tensor &a, const Tensor &b) {
    return inFloat(a, b,
                   [&](const Tensor &a, const Tensor &b) {
                     Tensor most =
                         givenNumber(atol) + givenNumber(rtol) * abs(b);
                     return a == b || (isfinite(b) && abs(a - b) <= most);
                   })
        .astype(bool_);
  });
}

bool allclose(Operand a, Operand b, double rtol, double atol) {
  return isclose(a, b, rtol, atol, a.at).all({}, false, a.at).item<bool>(a.at);
}

bool array_equal(Operand a, Operand b) {
  return Tensor(a).shape(a.at) == Tensor(b).shape(a.at) &&
         eq(a, b).all({}, false, a.at).item<bool>(a.at);
}

Tensor astype(const Tensor &x, DType dtype, Location at) {
  return Op("astype", at, x)([&](const Tensor &x) {
    if (x.dtype() == dtype && !x.impl()->isWeak)
      return x;
    return makeTensor(prim::cast(valueOf(x), dtype));
  });
}

Tensor clone(const Tensor &x, Location at) { return Op("clone", at, x)(fresh); }

Tensor copy(const Tensor &x, Location at) { return clone(x, at); }

} // namespace tensorad
