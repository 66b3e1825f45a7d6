#include "Prover.h"
#include "Dialect/Analysis/BitWidth.h"
#include "IndexingMaps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad {

/// The steps that one attempt at a proof may take.
constexpr int kProofBudget = 200;
/// A value at the end of a longer chain of arithmetic stays a variable.
constexpr unsigned kMaxDepth = 64;

Prover::Range Prover::getRange(Type type) {
  unsigned width = getStorageBitWidth(type);
  if (width == 0)
    return {};
  return {Integer(APInt::getSignedMinValue(width)),
          Integer(APInt::getSignedMaxValue(width))};
}

Prover::Range Prover::getRange(const SymbolicExpr &expr, Operation *op) const {
  assert(expr.isLinear() && "expected a result of linearize");
  Range range{expr.getConstantTerm(), expr.getConstantTerm()};
  for (const auto &[coefficient, factors] : expr.getTerms()) {
    const VariableInfo &info = variables.at(factors.front());
    auto [min, max] = info.range;
    for (Operation *scope = op; scope && !info.isSizeIn.empty();
         scope = scope->getParentOp()) {
      if (info.isSizeIn.contains(scope->getBlock())) {
        min = std::max(min, Integer(0));
        max = std::min(max, Integer(kTooManyElements));
      }
    }
    range.min += coefficient * (coefficient > 0 ? min : max);
    range.max += coefficient * (coefficient > 0 ? max : min);
  }
  return range;
}

/// Records what is known of `variable`, narrowing `range` by the bounds.
SymbolicExpr Prover::addVariable(Variable variable, Range range, Bounds lower,
                                 Bounds upper) {
  auto getEnds = [&](const Bounds &bounds, Integer Range::*end) {
    return llvm::map_to_vector<2>(bounds.exprs, [&](const SymbolicExpr &expr) {
      return getRange(expr, nullptr).*end;
    });
  };
  if (auto ends = getEnds(lower, &Range::min); !ends.empty())
    range.min = std::max(range.min, lower.allHold ? *llvm::max_element(ends)
                                                  : *llvm::min_element(ends));
  if (auto ends = getEnds(upper, &Range::max); !ends.empty())
    range.max = std::min(range.max, upper.allHold ? *llvm::min_element(ends)
                                                  : *llvm::max_element(ends));
  variables.try_emplace(variable,
                        VariableInfo{std::move(range), std::move(lower),
                                     std::move(upper), variables.size()});
  return variable;
}

SymbolicExpr Prover::linearize(Variable variable) {
  if (auto cached = linearized.find(variable); cached != linearized.end())
    return cached->second;
  llvm::SaveAndRestore deeper(depth, depth + !variable.isSize());
  SymbolicExpr expr = variable.isSize() ? linearizeSize(variable)
                                        : linearizeValue(variable.value);
  return linearized[variable] = expr;
}

SymbolicExpr Prover::linearize(const SymbolicExpr &expr) {
  return expr.substitute(
      [&](Variable variable) { return linearize(variable); });
}

SymbolicExpr Prover::linearizeSize(Variable size) {
  Range anyIndex = getRange(IndexType::get(size.value.getContext()));
  Operation *op = size.value.getDefiningOp();
  SymbolicExpr traced = sizes.trace(size);
  if (traced.getVariable() == size) {
    // The size of an empty tensor that these ops compute has no bound.
    bool mayHaveWrapped =
        isa_and_present<tensor::CollapseShapeOp, tensor::ReshapeOp,
                        tensor::ConcatOp, tensor::PadOp>(op);
    return addVariable(
        size, mayHaveWrapped ? anyIndex
                             : Range{Integer(0), Integer(kTooManyElements)});
  }
  SymbolicExpr expr = linearize(traced);
  // An index needs no proof that it fits, but arithmetic or a cast does.
  std::optional<Variable> origin = traced.getVariable();
  if (origin && (origin->isSize() || origin->value.getType().isIndex()))
    return expr;
  if (!op)
    op = size.value.getParentBlock()->getParentOp();
  return isInRange(expr, anyIndex, op) ? expr : addVariable(size, anyIndex);
}

void Prover::assumeIsSize(const SymbolicExpr &expr, Block *block) {
  if (std::optional<Variable> variable = expr.getVariable())
    variables.at(*variable).isSizeIn.insert(block);
}

void Prover::define(Value value, Variable size) {
  // `linearize` can read the arithmetic of a linear size, but would take each
  // computation of another for a new variable.
  std::optional<Variable> origin = sizes.trace(size).getVariable();
  if (origin && origin->isSize()) {
    SymbolicExpr expr = linearize(*origin);
    linearized.try_emplace({value}, expr);
  }
}

/// What `op` would give if its type could hold any integer.
std::optional<SymbolicExpr> Prover::evaluateWithoutWrapping(Operation *op) {
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) ||
      (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) &&
       isNonNegative(linearize(op->getOperand(0)), op)))
    return linearize(op->getOperand(0));
  return SymbolicExpr::evaluate(
      op, [&](Value operand) { return linearize(operand); });
}

bool Prover::isInRange(const SymbolicExpr &expr, const Range &range,
                       Operation *op) {
  return isNonNegative(expr - range.min, op) &&
         isNonNegative(SymbolicExpr(range.max) - expr, op);
}

SymbolicExpr Prover::linearizeValue(Value value) {
  Range range = getRange(value.getType());
  if (depth > kMaxDepth)
    return addVariable({value}, range);
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return Integer(constant);
  Operation *op = value.getDefiningOp();
  if (!op)
    return boundCounter(value);
  // All the `linalg.index` ops of one loop in a block share a variable.
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    for (auto first : op->getBlock()->getOps<linalg::IndexOp>())
      if (first.getDim() == index.getDim())
        return first == index ? boundCounter(value)
                              : linearize(first.getResult());
  if (std::optional<SymbolicExpr> size = SymbolicExpr::matchSize(op))
    return linearize(*size);
  if (isa<tensor::DimOp>(op))
    return addVariable({value}, {Integer(0), Integer(kTooManyElements)});
  if (op->getNumResults() > 1)
    return addVariable({value}, range);
  // An overflow flag is not trusted, since a check is there for programs that
  // are wrong.
  std::optional<SymbolicExpr> expr = evaluateWithoutWrapping(op);
  return expr && expr->isLinear() && isInRange(*expr, range, op)
             ? *expr
             : boundResult(op);
}

/// A variable for a block argument or a `linalg.index`, with the bounds of its
/// loop if it counts one.
SymbolicExpr Prover::boundCounter(Value counter) {
  if (auto index = counter.getDefiningOp<linalg::IndexOp>()) {
    // The op's own checks have shown that all these sizes are equal.
    Bounds upper;
    for (IndexedDim dim : getDimsOfLoop(
             index->getParentOfType<linalg::LinalgOp>(), index.getDim()))
      upper.exprs.push_back(linearize(dim.getSize()) - 1);
    return addVariable({counter}, {Integer(0), Integer(kTooManyElements)}, {},
                       upper);
  }
  Range range = getRange(counter.getType());
  scf::ForOp loop = scf::getForInductionVarOwner(counter);
  if (!loop || loop.getUnsignedCmp() || counter != loop.getInductionVar())
    return addVariable({counter}, range);
  SymbolicExpr first = linearize(loop.getLowerBound());
  SymbolicExpr last = linearize(loop.getUpperBound()) - 1;
  SymbolicExpr span = last - first;
  if (int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
      step > 0 && span.isConstant() && span.getConstantTerm() > 0)
    last = last - span.getConstantTerm() % step;
  return addVariable({counter}, range, {{first}}, {{last}});
}

/// A variable for the result of `op`, with the bounds that its operands give.
SymbolicExpr Prover::boundResult(Operation *op) {
  Variable result{op->getResult(0)};
  Range range = getRange(result.value.getType());
  auto operand = [&](unsigned i) { return linearize(op->getOperand(i)); };
  auto isNatural = [&](unsigned i) { return isNonNegative(operand(i), op); };
  auto fromZeroTo = [&](const SymbolicExpr &max) {
    return addVariable(result, range, {{SymbolicExpr(0)}}, {{max}});
  };
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op)) {
    bool isMax = isa<arith::MaxSIOp>(op);
    return addVariable(result, range, {{operand(0), operand(1)}, isMax},
                       {{operand(0), operand(1)}, !isMax});
  }
  if (isa<arith::SelectOp>(op)) {
    Bounds either{{operand(1), operand(2)}, /*allHold=*/false};
    return addVariable(result, range, either, either);
  }
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
    if (Range from = getRange(op->getOperand(0).getType());
        from.max < range.max)
      return fromZeroTo(from.max - from.min);
  if (isa<arith::AndIOp, arith::MinUIOp>(op) && isNatural(1))
    return fromZeroTo(operand(1));
  // A divisor of zero has been checked for.
  if ((isa<arith::RemUIOp>(op) || (isa<arith::RemSIOp>(op) && isNatural(0))) &&
      isNatural(1))
    return fromZeroTo(operand(1) - 1);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(op) &&
      isNatural(0) && isNatural(1))
    return fromZeroTo(operand(0));
  if (isa<arith::MulIOp>(op) && isNatural(0) && isNatural(1))
    if (Integer max =
            getRange(operand(0), op).max * getRange(operand(1), op).max;
        max <= range.max)
      return fromZeroTo(max);
  return addVariable(result, range);
}

/// Searches for bounds whose substitution shows that `expr >= 0`. `budget` is
/// what is left of the steps that the search may take.
bool Prover::prove(const SymbolicExpr &expr, Operation *op, int &budget) const {
  if (getRange(expr, op).min >= 0)
    return true;
  if (--budget < 0)
    return false;
  // In a fixed order, so that the outcome depends only on the polynomial.
  SmallVector<const SymbolicExpr::Term *> terms(
      llvm::make_pointer_range(expr.getTerms()));
  auto getInfo = [&](const SymbolicExpr::Term *term) -> const VariableInfo & {
    return variables.at(term->variables.front());
  };
  llvm::sort(terms, [&](auto *lhs, auto *rhs) {
    return getInfo(lhs).number < getInfo(rhs).number;
  });
  return llvm::any_of(terms, [&](const SymbolicExpr::Term *term) {
    auto suffices = [&](const SymbolicExpr &bound) {
      return prove(expr + (bound - term->variables.front()) * term->coefficient,
                   op, budget);
    };
    const Bounds &bounds =
        term->coefficient < 0 ? getInfo(term).upper : getInfo(term).lower;
    return bounds.allHold ? llvm::any_of(bounds.exprs, suffices)
                          : llvm::all_of(bounds.exprs, suffices);
  });
}

/// Adds to `facts` what is not negative if `condition` has the value `holds`.
void Prover::addFacts(Value condition, bool holds, Operation *branch,
                      SmallVectorImpl<SymbolicExpr> &facts, int &budget) {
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
  SymbolicExpr left = linearize(compare.getLhs());
  SymbolicExpr right = linearize(compare.getRhs());
  if (llvm::is_contained(
          {Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge},
          predicate))
    std::swap(left, right);
  // `left` is the smaller one. An unsigned comparison says something about
  // signed values only if `right` is not negative, and then neither is `left`.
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

bool Prover::isNonNegative(const SymbolicExpr &expr, Operation *op) {
  if (getRange(expr, op).min >= 0)
    return true;
  auto assumption = assumed.find(expr);
  SmallVector<SymbolicExpr> facts = {SymbolicExpr(0)};
  for (Operation *scope = op; !isa<FunctionOpInterface>(scope);
       scope = scope->getParentOp()) {
    Block *block = scope->getBlock();
    if (assumption != assumed.end() && assumption->second.contains(block))
      return true;
    auto branch = dyn_cast<scf::IfOp>(scope->getParentOp());
    if (branch && !guards.contains(block)) {
      SmallVector<SymbolicExpr, 0> implied;
      int budget = kProofBudget;
      addFacts(branch.getCondition(), block == branch.thenBlock(), branch,
               implied, budget);
      guards[block] = std::move(implied);
    }
    llvm::append_range(facts, guards.lookup(block));
  }
  // If `fact >= 0`, then `expr - fact >= 0` is enough.
  return llvm::any_of(facts, [&](const SymbolicExpr &fact) {
    int budget = kProofBudget;
    return prove(expr - fact, op, budget);
  });
}

} // namespace mlir::tad
