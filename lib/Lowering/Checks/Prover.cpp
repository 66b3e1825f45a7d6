#include "Prover.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad {

constexpr int stepsPerProof = 200;
/// A value at the end of a longer chain of arithmetic is an unknown.
constexpr unsigned deepestExpression = 64;

Linear Linear::plus(const Linear &other, int64_t factor) const {
  Linear sum = *this;
  sum.isValid &= other.isValid;
  auto accumulate = [&](int64_t &total, int64_t term) {
    sum.isValid &= !llvm::MulOverflow(term, factor, term) &&
                   !llvm::AddOverflow(total, term, total);
  };
  accumulate(sum.constant, other.constant);
  for (auto [unknown, coefficient] : other.terms) {
    accumulate(sum.terms[unknown], coefficient);
    if (sum.terms[unknown] == 0)
      sum.terms.erase(unknown);
  }
  return sum;
}

static std::optional<Linear> multiply(const Linear &a, const Linear &b) {
  if (b.isValid && b.terms.empty())
    return Linear().plus(a, b.constant);
  if (a.isValid && a.terms.empty())
    return Linear().plus(b, a.constant);
  return std::nullopt;
}

/// `operands` stand for the dimensions and then the symbols.
static std::optional<Linear> evaluate(AffineExpr expr, unsigned numDims,
                                      ArrayRef<Linear> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return Linear{constant.getValue(), {}};
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Linear> left = evaluate(binary.getLHS(), numDims, operands);
  std::optional<Linear> right = evaluate(binary.getRHS(), numDims, operands);
  if (left && right && expr.getKind() == AffineExprKind::Add)
    return left->plus(*right);
  if (left && right && expr.getKind() == AffineExprKind::Mul)
    return multiply(*left, *right);
  return std::nullopt;
}

/// Arithmetic of 32 bits or more is taken not to overflow.
static bool isWide(Type type) {
  return type.isIndex() ||
         (type.isInteger() && type.getIntOrFloatBitWidth() >= 32);
}

static Value skipCasts(Value value) {
  while (isa_and_present<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
             value.getDefiningOp()) &&
         isWide(value.getType()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// The operands, each with a dimension, that have the size of a loop of `op`.
static SmallVector<std::pair<Value, int64_t>> findSizesOfLoop(linalg::LinalgOp op,
                                                       unsigned loop) {
  SmallVector<std::pair<Value, int64_t>> sizes;
  for (OpOperand &operand : op->getOpOperands())
    if (std::optional<unsigned> dim =
            op.getMatchingIndexingMap(&operand).getResultPosition(
                getAffineDimExpr(loop, op.getContext())))
      sizes.emplace_back(operand.get(), *dim);
  return sizes;
}

Linear Prover::getUnknown(Value value, int64_t dim) {
  auto [entry, isNew] = numbers.try_emplace({value, dim}, unknowns.size());
  if (isNew)
    unknowns.emplace_back(value, dim);
  return {0, {{entry->second, 1}}};
}

Linear Prover::getSizeOf(Value tensor, int64_t dim) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || dim < 0 || dim >= type.getRank())
    return {0, {}, /*isValid=*/false};
  if (!type.isDynamicDim(dim))
    return {type.getDimSize(dim), {}};
  if (auto cached = forms.find({tensor, dim}); cached != forms.end())
    return cached->second;
  OpFoldResult size = getSize(builder, tensor.getLoc(), tensor, dim);
  Linear form;
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    form.constant = *constant;
  else if (auto query = cast<Value>(size).getDefiningOp<tensor::DimOp>();
           query && query.getSource() == tensor)
    form = getUnknown(tensor, dim);
  else
    form = linearize(cast<Value>(size));
  return forms[{tensor, dim}] = form;
}

Linear Prover::compute(Value value) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)) &&
                      constant.getSignificantBits() <= 64)
    return {constant.getSExtValue(), {}};
  Operation *op = value.getDefiningOp();
  if (!op || !isWide(value.getType()))
    return getUnknown(value);
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    for (auto other : op->getBlock()->getOps<linalg::IndexOp>())
      if (other.getDim() == index.getDim())
        return getUnknown(other);
  auto operand = [&](unsigned i) { return linearize(op->getOperand(i)); };
  std::optional<Linear> form;
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    form = operand(0).plus(operand(1), isa<arith::AddIOp>(op) ? 1 : -1);
  else if (isa<arith::MulIOp>(op))
    form = multiply(operand(0), operand(1));
  else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    form =
        evaluate(apply.getMap().getResult(0), apply.getMap().getNumDims(),
                 llvm::map_to_vector(llvm::seq(op->getNumOperands()), operand));
  else if (auto query = dyn_cast<tensor::DimOp>(op))
    if (std::optional<int64_t> dim = query.getConstantIndex())
      form = getSizeOf(query.getSource(), *dim);
  return form ? *form : getUnknown(value);
}

Linear Prover::linearize(Value value) {
  value = skipCasts(value);
  if (auto cached = forms.find({value, -1}); cached != forms.end())
    return cached->second;
  if (depth > deepestExpression)
    return getUnknown(value);
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Linear form = compute(value);
  return forms[{value, -1}] = form;
}

Prover::Bounds Prover::getLoopBounds(Value value, bool upper) {
  if (auto index = value.getDefiningOp<linalg::IndexOp>()) {
    if (!upper)
      return {{Linear()}};
    // Every operand with this loop as a dimension has been checked against it.
    auto sources = findSizesOfLoop(index->getParentOfType<linalg::LinalgOp>(),
                                   index.getDim());
    return {llvm::map_to_vector<2>(sources, [&](auto source) {
      return getSizeOf(source.first, source.second).plus(-1);
    })};
  }
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  if (!loop || loop.getUnsignedCmp())
    return {};
  Linear first = linearize(loop.getLowerBound());
  if (!upper)
    return {{first}};
  Linear last = linearize(loop.getUpperBound()).plus(-1);
  Linear span = last.plus(first, -1);
  if (int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
      step > 0 && span.isValid && span.terms.empty() && span.constant > 0)
    last = last.plus(-(span.constant % step));
  return {{last}};
}

Prover::Bounds Prover::getBounds(unsigned unknown, bool upper) {
  auto [value, dim] = unknowns[unknown];
  if (dim >= 0)
    return upper ? Bounds() : Bounds{{Linear()}};
  Operation *op = value.getDefiningOp();
  if (!op || isa<linalg::IndexOp>(op))
    return getLoopBounds(value, upper);

  auto operand = [&](unsigned i) { return linearize(op->getOperand(i)); };
  auto between = [&](const Linear &least, const Linear &most) {
    return Bounds{{upper ? most : least}};
  };
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return {{operand(0), operand(1)}, isa<arith::MinSIOp>(op) == upper};
  if (isa<arith::SelectOp>(op))
    return {{operand(1), operand(2)}, /*allHold=*/false};
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op) &&
      !isWide(op->getOperand(0).getType()))
    return between(
        {},
        {llvm::maxIntN(op->getOperand(0).getType().getIntOrFloatBitWidth() + 1),
         {}});
  if (isa<arith::AndIOp, arith::MinUIOp>(op) && prove(operand(1)))
    return between({}, operand(1));
  // A divisor of zero has been checked for.
  if ((isa<arith::RemUIOp>(op) ||
       (isa<arith::RemSIOp>(op) && prove(operand(0)))) &&
      prove(operand(1)))
    return between({}, operand(1).plus(-1));
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp, arith::MulIOp>(
          op) &&
      prove(operand(0)) && prove(operand(1)))
    return upper && isa<arith::MulIOp>(op) ? Bounds() : between({}, operand(0));
  return {};
}

bool Prover::prove(const Linear &form) {
  if (!form.isValid || --budget < 0)
    return false;
  if (form.terms.empty())
    return form.constant >= 0;
  return llvm::any_of(form.terms, [&](std::pair<unsigned, int64_t> term) {
    auto [unknown, coefficient] = term;
    Linear rest = form;
    rest.terms.erase(unknown);
    auto suffices = [&](const Linear &bound) {
      return prove(rest.plus(bound, coefficient));
    };
    Bounds bounds = getBounds(unknown, /*upper=*/coefficient < 0);
    return bounds.allHold ? llvm::any_of(bounds.forms, suffices)
                          : llvm::all_of(bounds.forms, suffices);
  });
}

void Prover::addFacts(Value condition, bool holds,
                      SmallVectorImpl<Linear> &facts) {
  using Predicate = arith::CmpIPredicate;
  Operation *op = condition.getDefiningOp();
  if (!op || --budget < 0)
    return;
  if (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value operand : op->getOperands())
      addFacts(operand, holds, facts);
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return;
  Predicate predicate = holds ? compare.getPredicate()
                              : arith::invertPredicate(compare.getPredicate());
  Linear left = linearize(compare.getLhs());
  Linear right = linearize(compare.getRhs());
  if (predicate == Predicate::eq || predicate == Predicate::ne)
    return;
  if (llvm::is_contained(
          {Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge},
          predicate))
    std::swap(left, right);
  // Now `left` is the smaller. Unsigned, it is below a size only if it is one.
  if (llvm::is_contained(
          {Predicate::ult, Predicate::ule, Predicate::ugt, Predicate::uge},
          predicate)) {
    if (!prove(right))
      return;
    facts.push_back(left);
  }
  bool isStrict = !arith::applyCmpPredicate(predicate, APInt(), APInt());
  facts.push_back(right.plus(left, -1).plus(isStrict ? -1 : 0));
}

bool Prover::isNonNegative(const Linear &form, Operation *op) {
  SmallVector<Linear> facts = {Linear()};
  budget = stepsPerProof;
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    if (form.isValid && known.contains({form, op->getBlock()}))
      return true;
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      addFacts(branch.getCondition(), op->getBlock() == branch.thenBlock(),
               facts);
  }
  return llvm::any_of(facts, [&](const Linear &fact) {
    budget = stepsPerProof;
    return prove(form.plus(fact, -1));
  });
}

} // namespace mlir::tad
