// The dependence test. Once each statement runs for all of its trips, an access
// that stands earlier in the nest always comes before one that stands later. So
// the later one must not touch the same element on an earlier trip, as the
// write does in
//
//   for i { x = a[i - 1]; a[i] = f(x) }
//
// This is ruled out one loop at a time, with the GCD test and Banerjee's
// bounds.

#include "Subscripts.h"

namespace mlir::tad::raising {

using Integer = SymbolicExpr::Integer;

static SymbolicExpr getStride(const Subscript &subscript, const Loop *loop) {
  for (const Subscript::Term &term : subscript.terms)
    if (term.loop == loop)
      return term.stride;
  return 0;
}

/// Whether both index one row-major matrix, with `loop` for the same dimension.
static bool shareRowMajorDim(const Subscript &lhs, const Subscript &rhs,
                             const Loop *loop) {
  auto agree = [&](const Subscript::Term &left, const Subscript::Term &right) {
    return left.stride == right.stride &&
           (left.loop == loop) == (right.loop == loop);
  };
  return lhs.form == Subscript::Form::RowMajor && rhs.form == lhs.form &&
         lhs.offset == rhs.offset && getStride(lhs, loop) != 0 &&
         llvm::equal(lhs.terms, rhs.terms, agree);
}

/// Whether two subscripts differ whenever `first` is on a later trip of the
/// last of `shared` than `second` is, and on the same trip of the others.
static bool areDistinct(const Subscript &first, const Subscript &second,
                        ArrayRef<const Loop *> shared, Prover &prover,
                        Operation *root) {
  const Loop *carrier = shared.back();
  if (shareRowMajorDim(first, second, carrier))
    return true;
  SymbolicExpr gap = (first.offset - second.offset).wrap();
  if (!hasConstantStrides(first) || !hasConstantStrides(second) ||
      !gap.isLinear())
    return false;

  // With strides a and b, and `first` d trips ahead, the carrier adds
  // `a * (t + d) - b * t`. That is least and greatest at corners of the
  // triangle t >= 0, d >= 1, t + d < n, where it is a, plus n - 2 times 0, a or
  // a - b.
  Integer a = getStride(first, carrier).getConstantTerm();
  Integer b = getStride(second, carrier).getConstantTerm();
  Interval difference{gap + a, gap + a};
  for (const Integer &slope :
       {std::min({Integer(0), a, a - b}), std::max({Integer(0), a, a - b})})
    difference.add(slope, *carrier, /*skipsLast=*/true);
  Integer divisor = gcd(abs(a), abs(b));
  auto add = [&](const SymbolicExpr &stride, const Loop *loop) {
    difference.add(stride, *loop);
    divisor = gcd(divisor, abs(stride.getConstantTerm()));
  };
  for (const Loop *loop : shared.drop_back())
    add(getStride(first, loop) - getStride(second, loop), loop);
  for (auto [subscript, sign] : {std::pair(&first, 1), {&second, -1}})
    for (const auto &[loop, stride] : subscript->terms)
      if (!llvm::is_contained(shared, loop))
        add(stride * sign, loop);

  // Accesses that are in range move by less than 2^58 together, so with such a
  // gap the difference cannot be a multiple of 2^64 other than 0.
  SymbolicExpr limit = SymbolicExpr(INT64_MAX) + (int64_t(1) << 62);
  auto holds = [&](const SymbolicExpr &expr) {
    return prover.isNonNegative(expr, root);
  };
  if (!holds(limit - gap) || !holds(limit + gap))
    return false;
  if (gap.isConstant() && divisor > 1 && gap.getConstantTerm() % divisor != 0)
    return true;
  return holds(difference.min - 1) || holds(-1 - difference.max);
}

/// Whether `second` may touch an element on an earlier trip than `first` does.
static bool mayOvertake(const Access &first, const Access &second,
                        Prover &prover, Operation *root) {
  Domain shared;
  for (auto [loop, other] : llvm::zip(first.domain, second.domain)) {
    if (loop != other)
      break;
    shared.push_back(loop);
    bool differ = false;
    for (auto [lhs, rhs] : llvm::zip_equal(first.subscripts, second.subscripts))
      differ = differ ||
               (lhs && rhs && areDistinct(*lhs, *rhs, shared, prover, root));
    if (!differ)
      return true;
  }
  return false;
}

bool canDistribute(const Nest &nest, Prover &prover) {
  auto isSum = [](const Statement &statement) {
    return statement.reduction && statement.reduction->isSum;
  };
  for (auto [position, write] : llvm::enumerate(nest.statements)) {
    const Access &target = write.target;
    if (nest.arrays[*target.array].domain)
      continue;
    for (const Statement &later :
         llvm::drop_begin(nest.statements, position + 1))
      if (later.target.array == target.array &&
          !(isSum(write) && isSum(later)) &&
          mayOvertake(target, later.target, prover, nest.root))
        return false;
    for (const Access &read : llvm::make_second_range(nest.reads))
      if (read.array == target.array &&
          (read.position <= position
               ? mayOvertake(read, target, prover, nest.root)
               : mayOvertake(target, read, prover, nest.root)))
        return false;
  }
  return true;
}

} // namespace mlir::tad::raising
