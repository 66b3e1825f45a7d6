#include "SymbolicExpr.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tad {

using Term = SymbolicExpr::Term;

SymbolicExpr SymbolicExpr::get(OpFoldResult integer) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return *constant;
  return Variable{cast<Value>(integer)};
}

SymbolicExpr SymbolicExpr::getSize(Value tensor, int64_t dim) {
  assert(dim >= 0 && "expected a dimension");
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (type && !type.isDynamicDim(dim))
    return type.getDimSize(dim);
  return Variable{tensor, dim};
}

std::optional<SymbolicExpr> SymbolicExpr::matchSize(Operation *op) {
  auto query = dyn_cast_if_present<tensor::DimOp>(op);
  if (!query)
    return std::nullopt;
  auto type = dyn_cast<RankedTensorType>(query.getSource().getType());
  int64_t dim = query.getConstantIndex().value_or(-1);
  if (!type || dim < 0 || dim >= type.getRank())
    return std::nullopt;
  return getSize(query.getSource(), dim);
}

/// Repeated products would give a polynomial of exponential length.
static std::optional<SymbolicExpr> multiplyIfShort(const SymbolicExpr &lhs,
                                                   const SymbolicExpr &rhs) {
  constexpr size_t kMaxFactors = 64;
  auto countFactors = [](const SymbolicExpr &expr) {
    size_t count = 0;
    for (const Term &term : expr.getTerms())
      count += term.variables.size();
    return count;
  };
  if (countFactors(lhs) * countFactors(rhs) > kMaxFactors)
    return std::nullopt;
  return lhs * rhs;
}

std::optional<SymbolicExpr>
SymbolicExpr::evaluate(AffineExpr expr,
                       function_ref<SymbolicExpr(AffineExpr)> evaluateLeaf) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (isa<AffineDimExpr, AffineSymbolExpr>(expr))
    return evaluateLeaf(expr);
  bool isSum = expr.getKind() == AffineExprKind::Add;
  if (!isSum && expr.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  auto lhs = evaluate(binary.getLHS(), evaluateLeaf);
  auto rhs = evaluate(binary.getRHS(), evaluateLeaf);
  if (!lhs || !rhs)
    return std::nullopt;
  return isSum ? std::move(*lhs) + *rhs : multiplyIfShort(*lhs, *rhs);
}

std::optional<SymbolicExpr>
SymbolicExpr::evaluate(Operation *op,
                       function_ref<SymbolicExpr(Value)> evaluateOperand) {
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                       affine::AffineApplyOp>(op))
    return std::nullopt;
  auto operands = llvm::map_to_vector<2>(op->getOperands(), evaluateOperand);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    AffineMap map = apply.getMap();
    return evaluate(map.getResult(0), [&](AffineExpr leaf) {
      if (auto dim = dyn_cast<AffineDimExpr>(leaf))
        return operands[dim.getPosition()];
      return operands[map.getNumDims() +
                      cast<AffineSymbolExpr>(leaf).getPosition()];
    });
  }
  if (isa<arith::MulIOp>(op))
    return multiplyIfShort(operands[0], operands[1]);
  return isa<arith::AddIOp>(op) ? operands[0] + operands[1]
                                : operands[0] - operands[1];
}

bool SymbolicExpr::isLinear() const {
  return llvm::all_of(
      terms, [](const Term &term) { return term.variables.size() == 1; });
}

std::optional<Variable> SymbolicExpr::getVariable() const {
  if (terms.size() != 1 || constant != 0 || terms[0].coefficient != 1 ||
      terms[0].variables.size() != 1)
    return std::nullopt;
  return terms[0].variables[0];
}

SymbolicExpr SymbolicExpr::substitute(
    function_ref<SymbolicExpr(Variable)> replacement) const {
  SymbolicExpr sum = constant;
  for (const Term &term : terms) {
    SymbolicExpr product = term.coefficient;
    for (Variable variable : term.variables)
      product = product * replacement(variable);
    sum += product;
  }
  return sum;
}

static void wrapToInt64(SymbolicExpr::Integer &integer) {
  if (integer >= INT64_MIN && integer <= INT64_MAX)
    return;
  SymbolicExpr::Integer least(INT64_MIN);
  integer = mod(integer - least, least * -2) + least;
}

SymbolicExpr &SymbolicExpr::wrap() {
  wrapToInt64(constant);
  for (Term &term : terms)
    wrapToInt64(term.coefficient);
  eraseZeros();
  return *this;
}

static bool areLike(const Term &lhs, const Term &rhs) {
  return std::is_permutation(lhs.variables.begin(), lhs.variables.end(),
                             rhs.variables.begin(), rhs.variables.end());
}

void SymbolicExpr::add(Term term, size_t numCandidates) {
  for (Term &candidate : MutableArrayRef(terms).take_front(numCandidates)) {
    if (areLike(candidate, term)) {
      candidate.coefficient += term.coefficient;
      return;
    }
  }
  if (term.coefficient != 0)
    terms.push_back(std::move(term));
}

void SymbolicExpr::eraseZeros() {
  llvm::erase_if(terms, [](const Term &term) { return term.coefficient == 0; });
}

SymbolicExpr &SymbolicExpr::operator+=(const SymbolicExpr &other) {
  constant += other.constant;
  // No two terms of `other` are alike, so the appended ones need no search.
  size_t numOwn = terms.size();
  for (const Term &term : other.terms)
    add(term, numOwn);
  eraseZeros();
  return *this;
}

SymbolicExpr operator*(const SymbolicExpr &lhs, const SymbolicExpr &rhs) {
  SymbolicExpr product = lhs.constant * rhs.constant;
  bool hasLikeTerms = !lhs.isConstant() && !rhs.isConstant();
  auto add = [&](Term term) {
    product.add(std::move(term), hasLikeTerms ? product.terms.size() : 0);
  };
  for (const Term &left : lhs.terms) {
    add({left.coefficient * rhs.constant, left.variables});
    for (const Term &right : rhs.terms) {
      Term term{left.coefficient * right.coefficient, left.variables};
      term.variables.append(right.variables);
      add(std::move(term));
    }
  }
  for (const Term &right : rhs.terms)
    add({lhs.constant * right.coefficient, right.variables});
  product.eraseZeros();
  return product;
}

bool operator==(const SymbolicExpr &lhs, const SymbolicExpr &rhs) {
  return lhs.constant == rhs.constant &&
         std::is_permutation(lhs.terms.begin(), lhs.terms.end(),
                             rhs.terms.begin(), rhs.terms.end(),
                             [](const Term &left, const Term &right) {
                               return left.coefficient == right.coefficient &&
                                      areLike(left, right);
                             });
}

size_t SymbolicExpr::Hash::operator()(const SymbolicExpr &expr) const {
  // A sum does not depend on the order of the terms or of their variables.
  size_t sum = hash_value(expr.constant);
  for (const Term &term : expr.terms)
    for (Variable variable : term.variables)
      sum += llvm::hash_combine(term.coefficient, variable.value, variable.dim);
  return sum;
}

} // namespace mlir::tad
