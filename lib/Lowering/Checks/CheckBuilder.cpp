#include "CheckBuilder.h"
#include "Hoist.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {

using arith::CmpIPredicate;

void CheckBuilder::require(Value condition, ArrayRef<Linear> forms,
                           const Twine &message, Value unless) {
  if (!forms.empty() && llvm::all_of(forms, [&](const Linear &form) {
        return prover.isNonNegative(form, current);
      }))
    return;
  if (unless && !matchPattern(unless, m_Zero()))
    condition = b.createOrFold<arith::OrIOp>(condition, unless);
  else
    for (const Linear &form : forms)
      prover.assume(form, b.getInsertionBlock());
  if (!matchPattern(condition, m_One()))
    hoistFromLinalg(b, cf::AssertOp::create(b, condition, message.str()));
}

void CheckBuilder::requireEqual(Value x, Value y, const Twine &message) {
  Linear gap = prover.linearize(x).plus(prover.linearize(y), -1);
  require(compare(CmpIPredicate::eq, x, y), {gap, Linear().plus(gap, -1)},
          "shapes disagree: " + message);
}

void CheckBuilder::requireAtMost(Value x, Value y, const Twine &message) {
  require(compare(CmpIPredicate::sle, x, y),
          prover.linearize(y).plus(prover.linearize(x), -1), message);
}

void CheckBuilder::requireInRange(Value position, Value tensor, int64_t dim,
                                  const Twine &what, Value unless) {
  Value end = size(tensor, dim);
  Linear form = prover.linearize(position);
  require(compare(CmpIPredicate::ult, position, end),
          {form, prover.linearize(end).plus(form, -1).plus(-1)},
          what + llvm::formatv(" is out of range in dimension {0} of {1}", dim,
                               tensor.getType()),
          unless);
}

void CheckBuilder::eraseUnused() {
  for (Operation *op : llvm::reverse(created))
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
}

} // namespace mlir::tad
