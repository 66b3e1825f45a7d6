#include "Nests.h"
#include "Dialect/IR/Compatibility.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::isLoopOrBranch(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op) ||
         (isa<scf::ExecuteRegionOp>(op) && op->getRegion(0).hasOneBlock());
}

/// An op like `op`, with empty regions.
static Operation *createShell(OpBuilder &builder, Operation *op,
                              ValueRange operands, TypeRange resultTypes) {
  return builder.insert(Operation::create(
      op->getLoc(), op->getName(), resultTypes, operands,
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage(),
      /*successors=*/{}, op->getNumRegions()));
}

bool NestSlice::isMerged(Operation *op) const {
  return takesAllBranches && isa<scf::IfOp, scf::IndexSwitchOp>(op);
}

void NestSlice::add(Operation *op) {
  size_t next = values.size();
  addOp(op);
  for (; next < values.size(); ++next)
    addSources(values[next]);
}

void NestSlice::addOperand(OpOperand &operand) {
  operands.insert(&operand);
  if (root->isAncestor(operand.get().getParentBlock()->getParentOp()))
    values.insert(operand.get());
}

/// Of a loop or a branch, this adds only what steers it.
void NestSlice::addOp(Operation *op) {
  if (!ops.insert(op).second)
    return;
  if (op != root)
    addOp(op->getParentOp());
  if (isMerged(op))
    return;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return addOperand(loop.getConditionOp().getConditionMutable());
  MutableArrayRef<OpOperand> needed = op->getOpOperands();
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    needed = needed.take_front(loop.getNumControlOperands());
    values.insert(loop.getInductionVar());
  }
  for (OpOperand &operand : needed)
    addOperand(operand);
  if (!isLoopOrBranch(op))
    visitUsedValuesDefinedAbove(op->getRegions(),
                                [&](OpOperand *use) { addOperand(*use); });
}

void NestSlice::addSources(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned position = argument ? argument.getArgNumber()
                               : cast<OpResult>(value).getResultNumber();
  addOp(op);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (value == loop.getInductionVar())
      return;
    position -= argument ? 1 : 0;
    values.insert(loop.getRegionIterArg(position));
    values.insert(loop.getResult(position));
    addOperand(loop.getInitArgsMutable()[position]);
    addOperand(loop.getBody()->back().getOpOperand(position));
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (value.getParentBlock() == loop.getBeforeBody()) {
      addOperand(loop->getOpOperand(position));
      return addOperand(loop.getYieldOp()->getOpOperand(position));
    }
    values.insert(loop.getAfterArguments()[position]);
    values.insert(loop.getResult(position));
    addOperand(loop.getConditionOp().getArgsMutable()[position]);
  } else if (isLoopOrBranch(op)) {
    for (Region &region : op->getRegions())
      addOperand(region.front().back().getOpOperand(position));
  }
}

/// Whether `op` itself, apart from its regions, may round a result.
static bool mayRound(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      isa_and_nonnull<tensor::TensorDialect>(op->getDialect()) ||
      isa<arith::SelectOp, linalg::GenericOp, linalg::FillOp, TapeOp,
          tad::GatherOp>(op))
    return false;
  return !llvm::all_of(op->getResultTypes(), [](Type type) {
    return getElementTypeOrSelf(type).isIntOrIndex();
  });
}

bool NestSlice::isExact() const {
  auto check = [](Operation *op) {
    return mayRound(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return llvm::all_of(ops, [&](Operation *op) {
    return isLoopOrBranch(op) || isa<cf::AssertOp>(op) ||
           (isMemoryEffectFree(op) && !op->walk(check).wasInterrupted());
  });
}

/// Whether `op` may run where a branch around it would not have been taken.
static bool maySpeculate(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop.getConstantStep().has_value();
  return isLoopOrBranch(op) ? !isa<scf::WhileOp>(op)
                            : isHarmless(op) && !isa<tensor::ExtractOp>(op);
}

/// The values that do not shrink if what `use` takes grows. Fails if some other
/// value may change.
static FailureOr<SmallVector<Value>> findGrowingWith(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<arith::AddIOp, arith::MaxSIOp, TapeOp>(user) ||
      (isa<tensor::DimOp>(user) && use.getOperandNumber() == 0))
    return SmallVector<Value>(user->getResults());
  Operation *op =
      user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
  if (!isLoopOrBranch(op))
    return failure();
  SmallVector<Value> inputs =
      compat::getForwardedOperands(cast<RegionBranchOpInterface>(op))
          .lookup(&use);
  if (inputs.empty())
    return failure();
  return inputs;
}

bool NestSlice::isUpperBound() const {
  SetVector<Value> bounds;
  for (Operation *op : ops) {
    for (Operation *around = op; around != root; around = around->getParentOp())
      if (isMerged(around) && !maySpeculate(op))
        return false;
    if (!isMerged(op))
      continue;
    for (Value result : op->getResults()) {
      if (values.contains(result) && !result.getType().isIndex())
        return false;
      bounds.insert(result);
    }
  }
  for (size_t next = 0; next < bounds.size(); ++next) {
    for (OpOperand &use : bounds[next].getUses()) {
      if (!operands.contains(&use))
        continue;
      FailureOr<SmallVector<Value>> growing = findGrowingWith(use);
      if (failed(growing))
        return false;
      bounds.insert_range(*growing);
    }
  }
  return isExact();
}

void NestSlice::cloneMerged(OpBuilder &builder, Operation *branch,
                            IRMapping &mapping) const {
  for (Region &region : branch->getRegions()) {
    for (Operation &nested : region.getOps())
      if (contains(&nested))
        clone(builder, &nested, mapping);
    for (OpResult result : branch->getResults()) {
      if (!values.contains(result))
        continue;
      Value largest = mapping.lookupOrDefault(
          region.front().back().getOperand(result.getResultNumber()));
      if (Value other = mapping.lookupOrNull(result))
        largest =
            arith::MaxSIOp::create(builder, branch->getLoc(), other, largest);
      mapping.map(result, largest);
    }
  }
}

Operation *NestSlice::clone(OpBuilder &builder, Operation *op,
                            IRMapping &mapping) const {
  if (isMerged(op)) {
    cloneMerged(builder, op, mapping);
    return nullptr;
  }
  if (!isLoopOrBranch(op))
    return builder.clone(*op, mapping);
  auto mapOperands = [&](Operation *user) {
    SmallVector<Value> mapped;
    for (OpOperand &operand : user->getOpOperands())
      if (operands.contains(&operand))
        mapped.push_back(mapping.lookupOrDefault(operand.get()));
    return mapped;
  };
  auto keep = [&](ValueRange all) {
    return llvm::filter_to_vector(
        all, [&](Value value) { return values.contains(value); });
  };
  SmallVector<Value> results = keep(op->getResults());
  Operation *copy =
      createShell(builder, op, mapOperands(op), ValueRange(results).getTypes());
  mapping.map(results, copy->getResults());
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(&to);
    for (Value argument : keep(from.getArguments()))
      mapping.map(argument,
                  block->addArgument(argument.getType(), argument.getLoc()));
    for (Operation &nested : from.front())
      if (contains(&nested))
        clone(builder, &nested, mapping);
    Operation *terminator = from.front().getTerminator();
    createShell(builder, terminator, mapOperands(terminator), {});
  }
  return copy;
}

static void carryThrough(RewriterBase &rewriter, Block &block,
                         const Updates &updates,
                         MutableArrayRef<Value> variables) {
  auto find = [&](Operation *op) {
    return updates.contains(op) ? WalkResult::interrupt()
                                : WalkResult::advance();
  };
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto update = updates.find(&op); update != updates.end()) {
      Value &variable = variables[update->second];
      op.setOperand(0, variable);
      variable = op.getResult(0);
    } else if (op.walk(find).wasInterrupted()) {
      carryVariables(rewriter, &op, updates, variables);
    }
  }
  block.back().insertOperands(block.back().getNumOperands(), variables);
}

Operation *tad::carryVariables(RewriterBase &rewriter, Operation *op,
                               const Updates &updates,
                               MutableArrayRef<Value> variables) {
  assert(isLoopOrBranch(op) && "an update is in some other region");
  bool isLoop = isa<LoopLikeOpInterface>(op);
  SmallVector<Value> operands = op->getOperands();
  if (isLoop)
    llvm::append_range(operands, variables);
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, ValueRange(variables).getTypes());

  rewriter.setInsertionPoint(op);
  Operation *wider = createShell(rewriter, op, operands, types);
  for (auto [from, to] : llvm::zip(op->getRegions(), wider->getRegions())) {
    to.takeBody(from);
    Block &block = to.front();
    SmallVector<Value> inside(variables.begin(), variables.end());
    if (isLoop)
      for (Value &variable : inside)
        variable = block.addArgument(variable.getType(), variable.getLoc());
    carryThrough(rewriter, block, updates, inside);
  }
  llvm::copy(wider->getResults().take_back(variables.size()),
             variables.begin());
  rewriter.replaceOp(op, wider->getResults().drop_back(variables.size()));
  rewriter.setInsertionPointAfter(wider);
  return wider;
}
