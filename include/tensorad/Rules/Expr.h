// Arithmetic that builds IR, so that an elementwise rule reads like a formula.

#ifndef TENSORAD_RULES_EXPR_H
#define TENSORAD_RULES_EXPR_H

#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Rules/RuleSet.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tad {

/// A scalar or a tensor, and where to build with it. As a tangent it may be
/// null, which sums and `chain` treat as zero. `+`, `chain` and `conj` take any
/// type that has tangents; the other operators build `arith` ops on floats.
class Expr {
public:
  Expr(OpBuilder &builder, Location loc, Value value)
      : builder(&builder), loc(loc), value(value) {}

  operator Value() const { return value; }
  bool isNull() const { return !value; }
  Type getType() const { return value.getType(); }

  /// Builds an `Op` from `arguments`.
  template <typename Op, typename... Arguments>
  Expr make(Arguments... arguments) const {
    return {*builder, loc, Op::create(*builder, loc, unwrap(arguments)...)};
  }

  /// Calls `create`, a function of a builder, a location and `arguments`.
  template <typename Create, typename... Arguments>
  Expr makeWith(Create create, Arguments... arguments) const {
    return {*builder, loc, create(*builder, loc, unwrap(arguments)...)};
  }

  /// A constant of this expression's type and shape.
  Expr constant(double number) const {
    return {*builder, loc, createConstantLike(*builder, loc, value, number)};
  }

private:
  template <typename T>
  static auto unwrap(T argument) {
    if constexpr (std::is_base_of_v<Expr, T>)
      return argument.value;
    else
      return argument;
  }

  OpBuilder *builder;
  Location loc;
  Value value;
};

template <typename Op>
Expr apply(Expr x) {
  return x.isNull() ? x : x.make<Op>(x);
}

inline Expr operator-(Expr x) { return apply<arith::NegFOp>(x); }
inline Expr operator+(Expr a, Expr b) {
  if (a.isNull() || b.isNull())
    return a.isNull() ? b : a;
  return a.makeWith(createSum, a, b);
}
inline Expr operator-(Expr a, Expr b) {
  if (a.isNull() || b.isNull())
    return a.isNull() ? -b : a;
  return a.make<arith::SubFOp>(a, b);
}
inline Expr operator*(Expr a, Expr b) { return a.make<arith::MulFOp>(a, b); }
inline Expr operator/(Expr a, Expr b) { return a.make<arith::DivFOp>(a, b); }

inline Expr operator+(Expr a, double b) { return a + a.constant(b); }
inline Expr operator-(Expr a, double b) { return a - a.constant(b); }
inline Expr operator-(double a, Expr b) { return b.constant(a) - b; }
inline Expr operator*(double a, Expr b) { return b.constant(a) * b; }
inline Expr operator/(double a, Expr b) { return b.constant(a) / b; }

/// The product of the chain rule, in which zero wins. Either both factors have
/// one type of floats, or `b` is a float scalar that scales `a`.
inline Expr chain(Expr a, Expr b) {
  if (a.isNull() || b.isNull())
    return a.isNull() ? a : b;
  if (a.getType() != b.getType())
    return a.makeWith(createScaledTangent, a, b);
  return a.make<ChainMulOp>(a, b);
}

/// The complex conjugate, which a transposed product takes of its other factor.
inline Expr conj(Expr x) {
  return x.isNull() ? x : x.makeWith(createConjugate, x);
}

inline Expr compare(arith::CmpFPredicate predicate, Expr a, Expr b) {
  return a.make<arith::CmpFOp>(predicate, a, b);
}
inline Expr isEqual(Expr a, Expr b) {
  return compare(arith::CmpFPredicate::OEQ, a, b);
}
inline Expr where(Expr condition, Expr a, Expr b) {
  return a.make<arith::SelectOp>(condition, a, b);
}

/// An operand, with its tangent.
struct Dual : Expr {
  Dual(JvpEngine &engine, Location loc, Value value)
      : Expr(engine, loc, value), d(engine, loc, engine.getTangent(value)) {}
  Expr d;
};

namespace detail {
template <typename Formula, size_t... Operands>
Expr evaluate(Operation *op, JvpEngine &engine,
              std::index_sequence<Operands...>) {
  return Formula()(Dual(engine, op->getLoc(), op->getOperand(Operands))...,
                   Expr(engine, op->getLoc(), op->getResult(0)));
}

template <typename Formula>
void jvpByFormula(Operation *op, JvpEngine &engine) {
  constexpr size_t kNumOperands = llvm::function_traits<Formula>::num_args - 1;
  engine.setTangent(
      op->getResult(0),
      evaluate<Formula>(op, engine, std::make_index_sequence<kNumOperands>()));
}

template <typename Slope>
struct TimesSlope {
  Expr operator()(Dual x, Expr y) const { return chain(x.d, Slope()(x, y)); }
};
} // namespace detail

/// Gives an elementwise op its JVP: a lambda from each operand, as a `Dual`,
/// and the result, to the result's tangent.
template <typename Op, typename Formula>
void addTangent(RuleSet &rules, Formula) {
  rules.add<Op, detail::jvpByFormula<Formula>>();
}

/// Gives `y = op(x)` its JVP: a lambda from `x` and `y` to the slope there.
template <typename Op, typename Slope>
void addSlope(RuleSet &rules, Slope) {
  addTangent<Op>(rules, detail::TimesSlope<Slope>());
}

} // namespace mlir::tad

#endif // TENSORAD_RULES_EXPR_H
