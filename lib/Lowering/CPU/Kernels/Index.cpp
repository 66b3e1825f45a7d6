#include "Index.h"

#include "Lowering/CPU/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace mlir::tad::cpu {

static SymbolicExpr decompose(Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return SymbolicExpr::get(value);
  return *SymbolicExpr::evaluate(
      op, [&](Value operand) { return decompose(operand, depth - 1); });
}

Index Index::of(Value value) { return Index(decompose(value, /*depth=*/3)); }

double Index::estimate() const {
  double sum = std::abs(static_cast<double>(getConstantTerm()));
  for (const auto &[coefficient, variables] : expr.getTerms())
    sum += std::abs(static_cast<double>(int64_t(coefficient))) *
           std::pow(typicalSize, variables.size());
  return sum;
}

Index Index::substitute(function_ref<Index(Value)> replacement) const {
  return Index(expr.substitute(
      [&](Variable variable) { return replacement(variable.value).expr; }));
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
