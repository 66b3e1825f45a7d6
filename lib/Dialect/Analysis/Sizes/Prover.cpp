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

static std::optional<Linear> multiply(const Linear &a, const Linear &b) {
  if (b.terms.empty())
    return Linear().plus(a, b.constant);
  if (a.terms.empty())
    return Linear().plus(b, a.constant);
  return std::nullopt;
}

/// `operands` stand for the dimensions and then the symbols.
static std::optional<Linear> evaluate(AffineExpr expr, unsigned numDims,
                                      ArrayRef<Linear> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Linear> left = evaluate(binary.getLHS(), numDims, operands);
  std::optional<Linear> right = evaluate(binary.getRHS(), numDims, operands);
  if (left && right && expr.getKind() == AffineExprKind::Add)
    return *left + *right;
  if (left && right && expr.getKind() == AffineExprKind::Mul)
    return multiply(*left, *right);
  return std::nullopt;
}

/// The operands, each with a dimension, that have the size of a loop of `op`.
static SmallVector<std::pair<Value, int64_t>>
findSizesOfLoop(linalg::LinalgOp op, unsigned loop) {
  SmallVector<std::pair<Value, int64_t>> sizes;
  for (OpOperand &operand : op->getOpOperands())
    if (std::optional<unsigned> dim =
            op.getMatchingIndexingMap(&operand).getResultPosition(
                getAffineDimExpr(loop, op.getContext())))
      sizes.emplace_back(operand.get(), *dim);
  return sizes;
}

Prover::Range Prover::getRange(Type type) {
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  if (width == 0)
    return {};
  return {Integer(APInt::getSignedMinValue(width)),
          Integer(APInt::getSignedMaxValue(width))};
}

Prover::Range Prover::getRange(const Linear &form) const {
  Range range{form.constant, form.constant};
  for (const auto &[unknown, coefficient] : form.terms) {
    const auto &[least, most] = unknowns[unknown].range;
    range.least += coefficient * (coefficient > 0 ? least : most);
    range.most += coefficient * (coefficient > 0 ? most : least);
  }
  return range;
}

Linear Prover::addUnknown(Range range, Bounds lower, Bounds upper) {
  auto getEnds = [&](const Bounds &bounds, Integer Range::*end) {
    return llvm::map_to_vector<2>(
        bounds.forms, [&](const Linear &form) { return getRange(form).*end; });
  };
  if (auto ends = getEnds(lower, &Range::least); !ends.empty())
    range.least =
        std::max(range.least, lower.allHold ? *llvm::max_element(ends)
                                            : *llvm::min_element(ends));
  if (auto ends = getEnds(upper, &Range::most); !ends.empty())
    range.most = std::min(range.most, upper.allHold ? *llvm::min_element(ends)
                                                    : *llvm::max_element(ends));
  unknowns.push_back({std::move(range), std::move(lower), std::move(upper)});
  return Linear::unknown(unknowns.size() - 1);
}

Linear Prover::getSizeOf(Value tensor, int64_t dim) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  auto anySize = [&] {
    return addUnknown({Integer(0), Integer(kTooManyElements)});
  };
  if (!type || dim < 0 || dim >= type.getRank())
    return anySize();
  if (!type.isDynamicDim(dim))
    return type.getDimSize(dim);
  if (auto cached = forms.find({tensor, dim}); cached != forms.end())
    return cached->second;
  OpFoldResult size = getSize(builder, tensor.getLoc(), tensor, dim);
  Linear form;
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    form = *constant;
  else if (auto query = cast<Value>(size).getDefiningOp<tensor::DimOp>();
           query && query.getSource() == tensor)
    form = anySize();
  else
    form = linearize(cast<Value>(size));
  return forms[{tensor, dim}] = form;
}

/// What `op` would give if its type had room for any integer, if that is
/// linear.
std::optional<Linear> Prover::evaluateWithoutWrapping(Operation *op) {
  auto operand = [&](unsigned i) { return linearize(op->getOperand(i)); };
  if (isa<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) - operand(1);
  if (isa<arith::MulIOp>(op))
    return multiply(operand(0), operand(1));
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) ||
      (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) &&
       isNonNegative(operand(0), op)))
    return operand(0);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(
        apply.getMap().getResult(0), apply.getMap().getNumDims(),
        llvm::map_to_vector(llvm::seq(op->getNumOperands()), operand));
  return std::nullopt;
}

/// Whether the type of `op` holds `form`. An overflow flag is not trusted,
/// since the check is there for programs that are wrong.
bool Prover::cannotWrap(const Linear &form, Operation *op) {
  auto [least, most] = getRange(op->getResult(0).getType());
  return isNonNegative(form - least, op) &&
         isNonNegative(Linear(most) - form, op);
}

Linear Prover::compute(Value value) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return Integer(constant);
  Operation *op = value.getDefiningOp();
  if (auto index = value.getDefiningOp<linalg::IndexOp>())
    for (auto first : op->getBlock()->getOps<linalg::IndexOp>())
      if (first.getDim() == index.getDim())
        return first == index ? boundCounter(value) : linearize(first);
  if (!op)
    return boundCounter(value);
  if (auto query = dyn_cast<tensor::DimOp>(op))
    return getSizeOf(query.getSource(), query.getConstantIndex().value_or(-1));
  if (op->getNumResults() > 1)
    return addUnknown(getRange(value.getType()));
  std::optional<Linear> form = evaluateWithoutWrapping(op);
  return form && cannotWrap(*form, op) ? *form : boundResult(op);
}

Linear Prover::linearize(Value value) {
  if (auto cached = forms.find({value, -1}); cached != forms.end())
    return cached->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Linear form = depth > deepestExpression
                    ? addUnknown(getRange(value.getType()))
                    : compute(value);
  return forms[{value, -1}] = form;
}

Linear Prover::boundCounter(Value counter) {
  Range range = getRange(counter.getType());
  if (auto index = counter.getDefiningOp<linalg::IndexOp>()) {
    // Every operand with this loop as a dimension has been checked against it.
    auto sources = findSizesOfLoop(index->getParentOfType<linalg::LinalgOp>(),
                                   index.getDim());
    return addUnknown({Integer(0), Integer(kTooManyElements)}, {},
                      {llvm::map_to_vector<2>(sources, [&](auto source) {
                        return getSizeOf(source.first, source.second) - 1;
                      })});
  }
  scf::ForOp loop = scf::getForInductionVarOwner(counter);
  if (!loop || loop.getUnsignedCmp() || counter != loop.getInductionVar())
    return addUnknown(range);
  Linear first = linearize(loop.getLowerBound());
  Linear last = linearize(loop.getUpperBound()) - 1;
  Linear span = last - first;
  if (int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
      step > 0 && span.terms.empty() && span.constant > 0)
    last = last - span.constant % step;
  return addUnknown(range, {{first}}, {{last}});
}

/// An unknown for the result of `op`, with the bounds that its operands give.
Linear Prover::boundResult(Operation *op) {
  Range range = getRange(op->getResult(0).getType());
  auto operand = [&](unsigned i) { return linearize(op->getOperand(i)); };
  auto isNatural = [&](unsigned i) { return isNonNegative(operand(i), op); };
  auto upTo = [&](const Linear &most) {
    return addUnknown(range, {{Linear()}}, {{most}});
  };
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op)) {
    bool isMax = isa<arith::MaxSIOp>(op);
    return addUnknown(range, {{operand(0), operand(1)}, isMax},
                      {{operand(0), operand(1)}, !isMax});
  }
  if (isa<arith::SelectOp>(op)) {
    Bounds either{{operand(1), operand(2)}, /*allHold=*/false};
    return addUnknown(range, either, either);
  }
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
    if (Range from = getRange(op->getOperand(0).getType());
        from.most < range.most)
      return upTo(from.most - from.least);
  if (isa<arith::AndIOp, arith::MinUIOp>(op) && isNatural(1))
    return upTo(operand(1));
  // A divisor of zero has been checked for.
  if ((isa<arith::RemUIOp>(op) || (isa<arith::RemSIOp>(op) && isNatural(0))) &&
      isNatural(1))
    return upTo(operand(1) - 1);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(op) &&
      isNatural(0) && isNatural(1))
    return upTo(operand(0));
  if (isa<arith::MulIOp>(op) && isNatural(0) && isNatural(1))
    if (Integer most = getRange(operand(0)).most * getRange(operand(1)).most;
        most <= range.most)
      return upTo(most);
  return addUnknown(range);
}

/// `budget` is what is left of the steps that the proof may take.
bool Prover::prove(const Linear &form, int &budget) const {
  if (getRange(form).least >= 0)
    return true;
  if (--budget < 0)
    return false;
  return llvm::any_of(form.terms, [&](const auto &term) {
    const auto &[number, coefficient] = term;
    Linear rest = form;
    rest.terms.erase(number);
    auto suffices = [&](const Linear &bound) {
      return prove(rest.plus(bound, coefficient), budget);
    };
    const Unknown &unknown = unknowns[number];
    const Bounds &bounds = coefficient < 0 ? unknown.upper : unknown.lower;
    return bounds.allHold ? llvm::any_of(bounds.forms, suffices)
                          : llvm::all_of(bounds.forms, suffices);
  });
}

void Prover::addFacts(Value condition, bool holds, Operation *branch,
                      SmallVectorImpl<Linear> &facts, int &budget) {
  using Predicate = arith::CmpIPredicate;
  Operation *op = condition.getDefiningOp();
  if (!op || --budget < 0)
    return;
  if (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value operand : op->getOperands())
      addFacts(operand, holds, branch, facts, budget);
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return;
  Predicate predicate = holds ? compare.getPredicate()
                              : arith::invertPredicate(compare.getPredicate());
  if (predicate == Predicate::eq || predicate == Predicate::ne)
    return;
  Linear left = linearize(compare.getLhs());
  Linear right = linearize(compare.getRhs());
  if (llvm::is_contained(
          {Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge},
          predicate))
    std::swap(left, right);
  // Now `left` is the smaller. Unsigned, it is below a size only if it is one.
  if (llvm::is_contained(
          {Predicate::ult, Predicate::ule, Predicate::ugt, Predicate::uge},
          predicate)) {
    if (!isNonNegative(right, branch))
      return;
    facts.push_back(left);
  }
  bool isStrict = !arith::applyCmpPredicate(predicate, APInt(), APInt());
  facts.push_back(right - left - (isStrict ? 1 : 0));
}

bool Prover::isNonNegative(const Linear &form, Operation *op) {
  if (getRange(form).least >= 0)
    return true;
  SmallVector<Linear> facts = {Linear()};
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    Block *block = op->getBlock();
    if (known.contains({form, block}))
      return true;
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (branch && !guards.contains(block)) {
      SmallVector<Linear, 0> implied;
      int budget = stepsPerProof;
      addFacts(branch.getCondition(), block == branch.thenBlock(), branch,
               implied, budget);
      guards[block] = std::move(implied);
    }
    llvm::append_range(facts, guards.lookup(block));
  }
  return llvm::any_of(facts, [&](const Linear &fact) {
    int budget = stepsPerProof;
    return prove(form - fact, budget);
  });
}

} // namespace mlir::tad
