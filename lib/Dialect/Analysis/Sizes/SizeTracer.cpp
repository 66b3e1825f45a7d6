#include "SizeTracer.h"
#include "IndexingMaps.h"
#include "ReifiedSize.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

//===----------------------------------------------------------------------===//
// The sizes of one op
//===----------------------------------------------------------------------===//

static SymbolicExpr sizeOf(Value tensor, int64_t dim) {
  return SymbolicExpr::getSize(tensor, dim);
}

SizeTracer::Sizes SizeTracer::findEqual(Variable variable) {
  Operation *op = variable.value.getDefiningOp();
  if (op && !isa<RegionBranchOpInterface>(op))
    return findEqualUncached(variable);
  if (!equalInRegions.contains(variable)) {
    Sizes equal = findEqualUncached(variable);
    equalInRegions[variable] = std::move(equal);
  }
  return equalInRegions.lookup(variable);
}

SizeTracer::Sizes SizeTracer::findEqualUncached(Variable variable) {
  auto [value, dim] = variable;
  if (!variable.isSize()) {
    auto size = SymbolicExpr::matchSize(value.getDefiningOp());
    return size ? Sizes{*size} : Sizes();
  }
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return {};
  for (Operation *user : value.getUsers())
    if (auto note = dyn_cast<ShapeNoteOp>(user))
      return {SymbolicExpr::get(note.getSizes()[type.getDynamicDimIndex(dim)])};

  auto result = dyn_cast<OpResult>(value);
  Operation *owner =
      result ? result.getOwner() : value.getParentBlock()->getParentOp();
  if (isa_and_present<scf::ForOp>(owner))
    return findEqualInFor(owner,
                          result
                              ? result.getResultNumber()
                              : cast<BlockArgument>(value).getArgNumber() - 1,
                          dim);
  if (isa_and_present<scf::WhileOp>(owner))
    return findEqualInWhile(owner, value, dim);
  if (!result)
    return {};
  if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp, CheckpointOp>(
          owner))
    return findEqualInBranches(result, dim);
  return findEqualInOperands(result, dim);
}

SizeTracer::Sizes SizeTracer::findEqualInOperands(OpResult result,
                                                  int64_t dim) {
  auto type = cast<RankedTensorType>(result.getType());
  auto dynamic = [&](ValueRange sizes) -> Sizes {
    return {SymbolicExpr::get(sizes[type.getDynamicDimIndex(dim)])};
  };
  auto same = [&](ValueRange operands) {
    Sizes equal;
    for (Value operand : operands)
      if (isa<RankedTensorType>(operand.getType()))
        equal.push_back(sizeOf(operand, dim));
    return equal;
  };
  return TypeSwitch<Operation *, Sizes>(result.getOwner())
      .Case<tensor::EmptyOp, tensor::SplatOp>(
          [&](auto op) { return dynamic(op.getDynamicSizes()); })
      .Case([&](tensor::GenerateOp op) { return dynamic(op.getOperands()); })
      .Case<tad::GatherOp, SparseRowsOp>(
          [&](auto op) { return dynamic(op.getSizes()); })
      .Case([&](EmbeddingOp op) -> Sizes {
        int64_t rank = op.getIds().getType().getRank();
        return {dim < rank
                    ? sizeOf(op.getIds(), dim)
                    : sizeOf(op.getTable(), op.getAxis() + 1 + dim - rank)};
      })
      .Case([&](UnpackRowsOp op) -> Sizes {
        if (result == op.getRows())
          return {};
        return {dim == op.getAxis() ? sizeOf(op.getRows(), 0)
                                    : sizeOf(op.getSource(), dim)};
      })
      .Case([&](tensor::CastOp op) { return same(op.getSource()); })
      .Case([&](tensor::ExpandShapeOp op) -> Sizes {
        return {SymbolicExpr::get(op.getMixedOutputShape()[dim])};
      })
      .Case([&](tensor::CollapseShapeOp op) -> Sizes {
        ReassociationIndices group = op.getReassociationIndices()[dim];
        SymbolicExpr product = 1;
        for (int64_t merged : group)
          product = product * sizeOf(op.getSrc(), merged);
        return {product.wrap()};
      })
      .Case([&](tensor::ExtractSliceOp op) -> Sizes {
        llvm::SmallBitVector kept = op.getDroppedDims().flip();
        unsigned sourceDim = *std::next(kept.set_bits_begin(), dim);
        return {SymbolicExpr::get(op.getMixedSizes()[sourceDim])};
      })
      .Case([&](tensor::PadOp op) -> Sizes {
        return {(sizeOf(op.getSource(), dim) +
                 SymbolicExpr::get(op.getMixedLowPad()[dim]) +
                 SymbolicExpr::get(op.getMixedHighPad()[dim]))
                    .wrap()};
      })
      .Case([&](tensor::ConcatOp op) -> Sizes {
        if (int64_t(op.getDim()) != dim)
          return same(op.getInputs());
        SymbolicExpr sum;
        for (Value input : op.getInputs())
          sum += sizeOf(input, dim);
        return {sum.wrap()};
      })
      .Case([&](RecordOp op) {
        return op.getGrow() ? Sizes() : same(op.getTape());
      })
      .Case([&](linalg::LinalgOp op) {
        OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
        Sizes equal = same(init->get());
        AffineExpr index = op.getMatchingIndexingMap(init).getResult(dim);
        if (auto loop = dyn_cast<AffineDimExpr>(index))
          for (IndexedDim other : getDimsOfLoop(op, loop.getPosition()))
            if (other.operand != init || other.dim != dim)
              equal.push_back(other.getSize());
        return equal;
      })
      .Case([&](DestinationStyleOpInterface op) {
        return same(op.getTiedOpOperand(result)->get());
      })
      .Default([&](Operation *op) {
        if (op->hasTrait<OpTrait::Elementwise>() ||
            op->hasTrait<OpTrait::SameOperandsAndResultType>())
          return same(op->getOperands());
        ReifiedSize reified({result, dim});
        auto size = reified ? reified.evaluate() : std::nullopt;
        return size ? Sizes{*size} : Sizes();
      });
}

//===----------------------------------------------------------------------===//
// Loops and branches
//===----------------------------------------------------------------------===//

SizeTracer::Sizes SizeTracer::findEqualInFor(Operation *op, unsigned position,
                                             int64_t dim) {
  auto loop = cast<scf::ForOp>(op);
  // A loop that is being built may not have its yield yet.
  if (!loop.getBody()->mightHaveTerminator() ||
      position >= loop.getYieldedValues().size())
    return {};
  return findEqualIfInvariant(loop.getInitArgs()[position],
                              loop.getRegionIterArg(position),
                              loop.getYieldedValues()[position], dim);
}

/// `value` is a result of the loop or an argument of either region. It is
/// traced only if the condition forwards it unchanged from the first region.
SizeTracer::Sizes SizeTracer::findEqualInWhile(Operation *op, Value value,
                                               int64_t dim) {
  auto loop = cast<scf::WhileOp>(op);
  auto hasTerminator = [](Region &region) {
    return !region.empty() && region.front().mightHaveTerminator();
  };
  if (!llvm::all_of(loop->getRegions(), hasTerminator))
    return {};
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() == loop.getAfterBody()) {
    unsigned passed = argument ? argument.getArgNumber()
                               : cast<OpResult>(value).getResultNumber();
    ValueRange forwarded = loop.getConditionOp().getArgs();
    argument = passed < forwarded.size()
                   ? dyn_cast<BlockArgument>(forwarded[passed])
                   : nullptr;
  }
  if (!argument || argument.getOwner() != loop.getBeforeBody() ||
      argument.getArgNumber() >= loop.getYieldOp().getNumOperands())
    return {};
  unsigned position = argument.getArgNumber();
  return findEqualIfInvariant(loop.getInits()[position], argument,
                              loop.getYieldOp().getOperand(position), dim);
}

/// The size of `init`, if every iteration keeps it. The proof is by induction:
/// assume that `argument` has that size, and show that `yielded` then has it.
SizeTracer::Sizes SizeTracer::findEqualIfInvariant(Value init, Value argument,
                                                   Value yielded, int64_t dim) {
  SymbolicExpr initial = sizeOf(init, dim);
  Variable carried = {argument, dim};
  auto [entry, isNew] = isInvariant.try_emplace(carried, true);
  bool holds = entry->second;
  if (isNew) {
    size_t numEqual = equalInRegions.size(), numOrigins = origins.size();
    holds = leadsTo(sizeOf(yielded, dim), findOrigin(initial));
    // A proof may rest on the assumption of an outer loop, so only a refutation
    // is final.
    if (holds)
      isInvariant.erase(carried);
    else
      isInvariant[carried] = false;
    while (!holds && equalInRegions.size() > numEqual)
      equalInRegions.pop_back();
    while (!holds && origins.size() > numOrigins)
      origins.pop_back();
  }
  return holds ? Sizes{initial} : Sizes();
}

/// The size that every region yields, if it is known outside the op.
SizeTracer::Sizes SizeTracer::findEqualInBranches(OpResult result,
                                                  int64_t dim) {
  Operation *op = result.getOwner();
  Sizes yielded;
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock() || !region.front().mightHaveTerminator())
      return {};
    yielded.push_back(sizeOf(
        region.front().back().getOperand(result.getResultNumber()), dim));
  }
  SymbolicExpr origin = findOrigin(yielded.front());
  if (std::optional<Variable> variable = origin.getVariable()) {
    // A block that is being built may have no parent yet.
    Operation *parent = variable->value.getParentBlock()->getParentOp();
    if (parent && op->isAncestor(parent))
      return {};
  }
  for (const SymbolicExpr &other : llvm::drop_begin(yielded))
    if (!leadsTo(other, origin))
      return {};
  return {origin};
}

//===----------------------------------------------------------------------===//
// Chains of ops
//===----------------------------------------------------------------------===//

SymbolicExpr SizeTracer::findOrigin(SymbolicExpr size) {
  std::optional<Variable> start = size.getVariable();
  for (auto variable = start; variable; variable = size.getVariable()) {
    if (const auto *cached = origins.find(*variable); cached != origins.end()) {
      size = cached->second;
      break;
    }
    Sizes equal = findEqual(*variable);
    if (equal.empty() || !(equal[0].isConstant() || equal[0].getVariable()))
      break;
    size = std::move(equal[0]);
  }
  if (start)
    origins.try_emplace(*start, size);
  return size;
}

bool SizeTracer::leadsTo(const SymbolicExpr &size, const SymbolicExpr &origin) {
  Sizes pending = {size};
  DenseSet<Variable> seen;
  while (!pending.empty()) {
    SymbolicExpr next = pending.pop_back_val();
    if (next == origin)
      return true;
    std::optional<Variable> variable = next.getVariable();
    if (!variable || !seen.insert(*variable).second)
      continue;
    if (const auto *cached = origins.find(*variable);
        cached != origins.end() && cached->second == origin)
      return true;
    Sizes equal = findEqual(*variable);
    std::move(equal.rbegin(), equal.rend(), std::back_inserter(pending));
  }
  return false;
}

bool SizeTracer::areEqual(const SymbolicExpr &lhs, const SymbolicExpr &rhs) {
  SymbolicExpr lhsOrigin = findOrigin(lhs), rhsOrigin = findOrigin(rhs);
  return lhsOrigin == rhsOrigin || leadsTo(lhs, rhsOrigin) ||
         leadsTo(rhs, lhsOrigin);
}

/// The origin of `variable` or, if it is its own, the arithmetic that gives it.
std::optional<SymbolicExpr> SizeTracer::findDefinition(Variable variable) {
  if (SymbolicExpr origin = findOrigin(variable);
      origin.getVariable() != variable)
    return origin;
  if (Sizes equal = findEqual(variable); !equal.empty())
    return equal[0];
  if (auto apply = variable.value.getDefiningOp<affine::AffineApplyOp>())
    return SymbolicExpr::evaluate(apply, SymbolicExpr::get);
  return std::nullopt;
}

/// Substitutes definitions into `root` for as long as the result is linear. The
/// stack is explicit, since a chain of ops can be of any length.
SymbolicExpr SizeTracer::expand(Variable root) {
  // Bounds the cost of each step along a chain of concatenations.
  constexpr size_t kMaxTerms = 256;
  auto getExpansion = [&](Variable variable) {
    return expansions.at(variable);
  };
  auto staysLinear = [&](const SymbolicExpr::Term &term) {
    return llvm::count_if(term.variables, [&](Variable variable) {
             return !expansions.at(variable).isConstant();
           }) <= 1;
  };
  SmallVector<Variable> pending = {root};
  while (!pending.empty()) {
    Variable next = pending.back();
    if (expansions.contains(next)) {
      pending.pop_back();
      continue;
    }
    SymbolicExpr expansion = next;
    if (std::optional<SymbolicExpr> definition = findDefinition(next)) {
      size_t numPending = pending.size();
      for (const SymbolicExpr::Term &term : definition->getTerms())
        for (Variable variable : term.variables)
          if (!expansions.contains(variable))
            pending.push_back(variable);
      if (pending.size() > numPending)
        continue;
      if (llvm::all_of(definition->getTerms(), staysLinear))
        expansion = definition->substitute(getExpansion).wrap();
    }
    expansions[next] =
        expansion.getTerms().size() <= kMaxTerms ? expansion : next;
  }
  return getExpansion(root);
}

SymbolicExpr SizeTracer::trace(const SymbolicExpr &size) {
  assert((size.isConstant() || size.getVariable()) && "expected a plain size");
  SymbolicExpr origin = findOrigin(size);
  // An SSA value is better used as it is than computed again.
  std::optional<Variable> variable = origin.getVariable();
  return variable && variable->isSize() ? expand(*variable) : origin;
}

bool SizeTracer::isTraceable(const SymbolicExpr &size) {
  std::optional<Variable> variable = size.getVariable();
  return !variable || findDefinition(*variable) || ReifiedSize(*variable);
}

/// Builds `expr` as one `affine.apply` of what `build` makes of its variables.
static OpFoldResult
createApply(OpBuilder &builder, Location loc, SymbolicExpr expr,
            function_ref<OpFoldResult(const SymbolicExpr &)> build) {
  AffineExpr sum = builder.getAffineConstantExpr(0);
  SmallVector<OpFoldResult> operands;
  for (const auto &[coefficient, variables] : expr.wrap().getTerms()) {
    AffineExpr product = builder.getAffineConstantExpr(1);
    for (Variable variable : variables) {
      product = product * builder.getAffineSymbolExpr(operands.size());
      operands.push_back(build(variable));
    }
    sum = sum + product * int64_t(coefficient);
  }
  return affine::makeComposedFoldedAffineApply(
      builder, loc, sum + int64_t(expr.getConstantTerm()), operands);
}

OpFoldResult SizeTracer::materialize(OpBuilder &builder, Location loc,
                                     const SymbolicExpr &size, unsigned depth) {
  // Sizes that are not linear are computed by recursion, up to this depth.
  constexpr unsigned kMaxDepth = 16;
  auto buildOperand = [&](const SymbolicExpr &operand) {
    return materialize(builder, loc, operand, depth + 1);
  };
  SymbolicExpr traced = trace(size);
  if (traced.isConstant())
    return builder.getIndexAttr(int64_t(traced.getConstantTerm()));
  std::optional<Variable> variable = traced.getVariable();
  if (!variable)
    return createApply(builder, loc, traced, buildOperand);
  auto [value, dim] = *variable;
  if (!variable->isSize())
    return getValueOrCreateCastToIndexLike(builder, loc, builder.getIndexType(),
                                           value);
  if (depth < kMaxDepth) {
    if (std::optional<SymbolicExpr> definition = findDefinition(*variable))
      return createApply(builder, loc, *definition, buildOperand);
    if (ReifiedSize reified(*variable); reified)
      return reified.clone(builder, buildOperand);
  }
  return tensor::DimOp::create(builder, loc, value, dim).getResult();
}
