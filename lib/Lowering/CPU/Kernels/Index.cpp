#include "Index.h"

#include "Lowering/CPU/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

namespace mlir::tad::cpu {

// Indices wrap, as `arith` does.
static int64_t wrappingAdd(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) + rhs);
}

static int64_t wrappingMul(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) * rhs);
}

static Index decompose(Value value, unsigned depth) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant;
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return Index::symbol(value);
  Index lhs = decompose(op->getOperand(0), depth - 1);
  Index rhs = decompose(op->getOperand(1), depth - 1);
  return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
}

Index Index::of(Value value) { return decompose(value, /*depth=*/3); }

Index Index::symbol(Value value) {
  Index index;
  index.terms.push_back({1, {value}});
  return index;
}

Value Index::getSymbol() const {
  bool isPlain = constant == 0 && terms.size() == 1 && terms[0].factor == 1 &&
                 terms[0].symbols.size() == 1;
  return isPlain ? terms[0].symbols[0] : Value();
}

double Index::estimate() const {
  double sum = std::abs(static_cast<double>(constant));
  for (const Term &term : terms)
    sum += std::abs(static_cast<double>(term.factor)) *
           std::pow(typicalSize, term.symbols.size());
  return sum;
}

Index Index::substitute(function_ref<Index(Value)> replacement) const {
  Index sum = constant;
  for (const Term &term : terms) {
    Index replaced = term.factor;
    for (Value symbol : term.symbols)
      replaced = replaced * replacement(symbol);
    sum += replaced;
  }
  return sum;
}

// Terms stay in the order of their arrival. Sorting them by address would
// make the emitted code differ from run to run.
void Index::add(Term term) {
  auto *like = llvm::find_if(terms, [&](const Term &other) {
    return std::ranges::is_permutation(term.symbols, other.symbols);
  });
  if (like == terms.end()) {
    if (term.factor != 0)
      terms.push_back(std::move(term));
    return;
  }
  like->factor = wrappingAdd(like->factor, term.factor);
  if (like->factor == 0)
    terms.erase(like);
}

Index &Index::operator+=(const Index &other) {
  constant = wrappingAdd(constant, other.constant);
  for (const Term &term : other.terms)
    add(term);
  return *this;
}

Index operator*(const Index &lhs, const Index &rhs) {
  Index result = wrappingMul(lhs.constant, rhs.constant);
  for (const Index::Term &left : lhs.terms) {
    result.add({wrappingMul(left.factor, rhs.constant), left.symbols});
    for (const Index::Term &right : rhs.terms) {
      Index::Term term{wrappingMul(left.factor, right.factor), left.symbols};
      term.symbols.append(right.symbols);
      result.add(std::move(term));
    }
  }
  for (const Index::Term &right : rhs.terms)
    result.add({wrappingMul(lhs.constant, right.factor), right.symbols});
  return result;
}

bool operator==(const Index &lhs, const Index &rhs) {
  return lhs.constant == rhs.constant && lhs.terms.size() == rhs.terms.size() &&
         (lhs.terms.empty() || (lhs - rhs).terms.empty());
}

Index product(ArrayRef<Index> factors) {
  Index result = 1;
  for (const Index &factor : factors)
    result = result * factor;
  return result;
}

Index dot(ArrayRef<Index> lhs, ArrayRef<Index> rhs) {
  Index sum;
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    sum += left * right;
  return sum;
}

Indices getRowMajorStrides(ArrayRef<Index> sizes) {
  Indices strides(sizes.size(), 1);
  for (size_t dim = sizes.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * sizes[dim - 1];
  return strides;
}

} // namespace mlir::tad::cpu
