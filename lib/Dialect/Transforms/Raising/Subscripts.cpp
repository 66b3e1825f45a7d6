// Indices are read modulo 2^64, which needs no proof that they do not wrap. If
// those of two consecutive trips are in range, they differ by exactly their
// stride, so an access stays in range just if its slice does. Narrower
// arithmetic is looked through only where the prover shows that it fits.

#include "Subscripts.h"
#include "Dialect/Analysis/BitWidth.h"
#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad::raising {

/// The product of a stride and a static count of trips must not overflow.
constexpr int64_t kLargestFactor = int64_t(1) << 31;
/// The longest chain of arithmetic that is followed.
constexpr unsigned kMaxDepth = 16;

void Interval::add(const SymbolicExpr &stride, const Loop &loop,
                   bool skipsLast) {
  assert(stride.isConstant() && "the sign of the stride must be known");
  const SymbolicExpr::Integer &factor = stride.getConstantTerm();
  // A stride is a multiple of the step, and `step * trip` is below the extent.
  SymbolicExpr last = loop.trips ? (*loop.trips - 1) * stride
                                 : (loop.extent - 1) * (factor / loop.step);
  (factor > 0 ? max : min) += skipsLast ? last - stride : last;
}

bool hasConstantStrides(const Subscript &subscript) {
  return llvm::all_of(subscript.terms, [](const Subscript::Term &term) {
    return term.stride.isConstant() &&
           abs(term.stride.getConstantTerm()) < kLargestFactor;
  });
}

//===----------------------------------------------------------------------===//
// Invariants
//===----------------------------------------------------------------------===//

static bool isOutside(Value value, Operation *loop) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

static bool canHoist(Value value, Operation *loop, int &budget) {
  if (isOutside(value, loop))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || --budget < 0 || op->getNumRegions() > 0 || !isHarmless(op))
    return false;
  bool readsTensor =
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>);
  return (!readsTensor || SymbolicExpr::matchSize(op)) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return canHoist(operand, loop, budget);
         });
}

bool isInvariant(Variable variable, Operation *loop) {
  int budget = 4 * kMaxDepth;
  return variable.isSize() ? isOutside(variable.value, loop)
                           : canHoist(variable.value, loop, budget);
}

bool isInvariant(const SymbolicExpr &expr, Operation *loop) {
  return llvm::all_of(expr.getTerms(), [&](const SymbolicExpr::Term &term) {
    return llvm::all_of(term.variables, [&](Variable variable) {
      return isInvariant(variable, loop);
    });
  });
}

Value InvariantBuilder::hoist(Value value) {
  if (!isOutside(value, loop) && !hoisted.contains(value)) {
    Operation *op = value.getDefiningOp();
    assert(op && "expected an invariant value");
    for (Value operand : op->getOperands())
      hoist(operand);
    clone(*op, hoisted);
  }
  return hoisted.lookupOrDefault(value);
}

Value InvariantBuilder::getValue(OpFoldResult index) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), index);
}

OpFoldResult InvariantBuilder::materialize(SymbolicExpr expr) {
  if (expr.wrap().isConstant())
    return getIndexAttr(int64_t(expr.getConstantTerm()));
  if (auto known = materialized.find(expr); known != materialized.end())
    return known->second;
  Value sum;
  if (std::optional<Variable> variable = expr.getVariable()) {
    sum = variable->isSize()
              ? tensor::DimOp::create(*this, variable->value, variable->dim)
              : getValueOrCreateCastToIndexLike(*this, getLoc(), getIndexType(),
                                                hoist(variable->value));
  } else {
    sum = getValue(materialize(expr.getConstantTerm()));
    for (const auto &[coefficient, variables] : expr.getTerms()) {
      Value product = getValue(materialize(coefficient));
      for (Variable factor : variables)
        product =
            createOrFold<arith::MulIOp>(getValue(materialize(factor)), product);
      sum = createOrFold<arith::AddIOp>(product, sum);
    }
  }
  return materialized[expr] = sum;
}

//===----------------------------------------------------------------------===//
// Loops and subscripts
//===----------------------------------------------------------------------===//

std::optional<Loop> SubscriptReader::readLoop(scf::ForOp op) {
  Loop loop;
  loop.op = op;
  loop.step = getConstantIntValue(op.getStep()).value_or(0);
  if (loop.step <= 0 || loop.step >= kLargestFactor || op.getUnsignedCmp())
    return std::nullopt;
  loop.extent = prover.linearize(op.getUpperBound()) -
                prover.linearize(op.getLowerBound());
  if (!isInvariant(loop.extent, nest.root))
    return std::nullopt;
  if (loop.extent.isConstant()) {
    const SymbolicExpr::Integer &extent = loop.extent.getConstantTerm();
    if (extent <= 0 || extent >= kLargestFactor)
      return std::nullopt;
    loop.trips = ceilDiv(extent, SymbolicExpr::Integer(loop.step));
  } else if (loop.step == 1) {
    loop.trips = loop.extent;
  }
  loop.mayBeEmpty = !prover.isNonNegative(loop.extent - 1, nest.root);
  loop.isExtentASize = prover.isNonNegative(loop.extent, nest.root) &&
                       prover.isNonNegative(INT64_MAX - loop.extent, nest.root);
  if (!loop.isExtentASize &&
      !(isInvariant(Variable{op.getLowerBound()}, nest.root) &&
        isInvariant(Variable{op.getUpperBound()}, nest.root)))
    return std::nullopt;
  return loop;
}

static const Loop *findLoop(const Nest &nest, Variable counter) {
  auto found = llvm::find_if(nest.loops, [&](const Loop &loop) {
    return scf::ForOp(loop.op).getInductionVar() == counter.value;
  });
  return found == nest.loops.end() ? nullptr : &*found;
}

/// `index` modulo 2^64. The counter of a loop of the nest stands for its trip.
SymbolicExpr SubscriptReader::evaluate(Value index, unsigned depth) {
  if (auto known = evaluated.find(index); known != evaluated.end())
    return known->second;
  auto evaluateOperand = [&](Value value) {
    return evaluate(value, depth + 1);
  };
  auto isWide = [](Value value) {
    return getStorageBitWidth(value.getType()) == 64;
  };
  SymbolicExpr expr =
      prover.linearize(index).substitute([&](Variable leaf) -> SymbolicExpr {
        if (const Loop *loop = findLoop(nest, leaf))
          return evaluateOperand(scf::ForOp(loop->op).getLowerBound()) +
                 SymbolicExpr(leaf) * loop->step;
        Operation *op = leaf.value.getDefiningOp();
        if (leaf.isSize() || !op || depth > kMaxDepth || !isWide(leaf.value))
          return leaf;
        if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) &&
            isWide(op->getOperand(0)))
          return evaluateOperand(op->getOperand(0));
        return SymbolicExpr::evaluate(op, evaluateOperand).value_or(leaf);
      });
  return evaluated[index] = expr;
}

/// Sorts the terms of `i * n + j` into that order, if they have that form.
static bool sortRowMajor(SmallVectorImpl<Subscript::Term> &terms) {
  SmallVector<Subscript::Term> sorted;
  for (SymbolicExpr stride = 1; sorted.size() < terms.size();) {
    auto *next = llvm::find_if(terms, [&](const Subscript::Term &term) {
      return term.stride == stride && !llvm::is_contained(sorted, term);
    });
    if (next == terms.end() || !next->loop->trips)
      return false;
    sorted.push_back(*next);
    stride = stride * *next->loop->trips;
  }
  terms.assign(sorted.rbegin(), sorted.rend());
  return true;
}

static Subscript::Form classify(Subscript &subscript) {
  if (subscript.terms.size() > 1 && sortRowMajor(subscript.terms))
    return Subscript::Form::RowMajor;
  if (!hasConstantStrides(subscript))
    return Subscript::Form::Other;
  if (subscript.terms.size() <= 1)
    return Subscript::Form::Strided;
  // An indexing map cannot say `n - k` for a dynamic `n`.
  bool hasMap = llvm::all_of(subscript.terms, [](const Subscript::Term &term) {
    return term.stride.getConstantTerm() > 0 || term.loop->extent.isConstant();
  });
  return hasMap ? Subscript::Form::Window : Subscript::Form::Other;
}

std::optional<Subscript> SubscriptReader::readSubscript(Value index) {
  SymbolicExpr expr = evaluate(index);
  Subscript subscript;
  subscript.offset = expr.getConstantTerm();
  for (const auto &[coefficient, variables] : expr.getTerms()) {
    const Loop *loop = nullptr;
    SymbolicExpr product = coefficient;
    for (Variable variable : variables) {
      if (isInvariant(variable, nest.root)) {
        product = product * variable;
        continue;
      }
      // A product of two counters is not affine.
      loop = loop ? nullptr : findLoop(nest, variable);
      if (!loop)
        return std::nullopt;
    }
    auto *like = llvm::find_if(
        subscript.terms, [&](const auto &term) { return term.loop == loop; });
    if (!loop)
      subscript.offset += product;
    else if (like != subscript.terms.end())
      like->stride += product;
    else
      subscript.terms.push_back({loop, product});
  }
  subscript.offset.wrap();
  subscript.form = classify(subscript);
  return subscript;
}

/// Whether the verifier would refuse a slice of `subscript` out of `size`.
static bool isStaticallyOutOfRange(const Subscript &subscript,
                                   const Interval &reach, int64_t size) {
  return llvm::any_of(
      ArrayRef<SymbolicExpr>{subscript.offset, reach.min, reach.max},
      [&](const SymbolicExpr &end) {
        return end.isConstant() &&
               (end.getConstantTerm() < 0 ||
                end.getConstantTerm() >=
                    (ShapedType::isStatic(size) ? size : kTooManyElements));
      });
}

void SubscriptReader::readAccess(Access &access, ValueRange indices,
                                 bool isGuarded) {
  access.isSlice = access.isInRange = true;
  auto isNonNegative = [&](const SymbolicExpr &expr) {
    return expr.isLinear() && prover.isNonNegative(expr, nest.root);
  };
  LoopSet inSubscripts = 0;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    std::optional<Subscript> &subscript =
        access.subscripts.emplace_back(readSubscript(index));
    access.isWhole.push_back(false);
    if (!subscript || subscript->form == Subscript::Form::Other) {
      access.loops |= nest.dependsOn.lookup(index);
      access.isSlice = access.isInRange = false;
      continue;
    }
    Interval reach{subscript->offset, subscript->offset};
    for (const auto &[loop, stride] : subscript->terms) {
      // The slice round a diagonal is far larger than what is accessed.
      access.isSlice &= !(inSubscripts & loop->bit);
      inSubscripts |= loop->bit;
      if (subscript->form == Subscript::Form::RowMajor)
        reach.max += stride * (*loop->trips - 1);
      else
        reach.add(stride, *loop);
    }
    SymbolicExpr size =
        prover.linearize(SymbolicExpr::getSize(access.version, int64_t(dim)));
    access.isInRange &=
        isNonNegative(reach.min) && isNonNegative(size - 1 - reach.max);
    access.isSlice &= !isStaticallyOutOfRange(
        *subscript, reach,
        cast<ShapedType>(access.version.getType()).getDimSize(dim));
    access.isWhole.back() = subscript->terms.size() == 1 &&
                            subscript->terms[0].stride == 1 && reach.min == 0 &&
                            reach.max == size - 1;
  }
  access.loops |= inSubscripts;
  access.isSlice &= access.isInRange || !isGuarded;
}

} // namespace mlir::tad::raising
