#include "tensorad/Levels/SplitEngine.h"
#include "Costs.h"
#include "Dialect/Analysis/BitWidth.h"
#include "MinCut.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/RuleInterfaces.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SubsetOpInterface.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tad;

LogicalResult SplitEngine::split(Block &block) {
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(block.without_terminator()));
  for (Operation *op : ops) {
    if (isa<BackwardOp>(op) || !linearity.isLinear(op))
      continue;
    auto rule = dyn_cast<SplitRule>(op);
    if (!rule) {
      if (llvm::any_of(op->getResults(), [&](Value result) {
            return !linearity.contains(result) && !result.use_empty();
          }))
        return linearity.emitNotLinear(op);
      continue;
    }
    bool isOutermost = !outermostLoop && isa<LoopLikeOpInterface>(op);
    llvm::SaveAndRestore guard(outermostLoop, isOutermost ? op : outermostLoop);
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        if (failed(split(nested)))
          return failure();
    setInsertionPoint(op);
    if (failed(rule.split(*this)))
      return failure();
  }
  return success();
}

int64_t tad::estimateBytes(Value value) {
  constexpr double kDynamicSize = 1024, kLimit = 1e14;
  Type element = value.getType();
  double count = 1;
  if (auto tensor = dyn_cast<RankedTensorType>(element)) {
    element = tensor.getElementType();
    for (int64_t size : tensor.getShape())
      count *= ShapedType::isDynamic(size) ? kDynamicSize : double(size);
  }
  // Its size is unknown, or no tape holds it, so anything else is better.
  if (!isNumberOrTensor(value.getType()))
    return int64_t(kLimit);
  unsigned bytes = llvm::divideCeil(getStorageBitWidth(element), 8);
  return int64_t(std::clamp(count * bytes, 1.0, kLimit));
}

bool tad::isCostly(Operation *op) {
  return anyReachableOp(op, [](Operation *nested) {
    auto rule = dyn_cast<CostRule>(nested);
    return rule ? rule.isCostly() : isa<LoopLikeOpInterface>(nested);
  });
}

Value tad::getPartlyReadTensor(Operation *op) {
  if (auto rule = dyn_cast_or_null<CostRule>(op))
    return rule.getPartlyReadTensor();
  if (auto subset = dyn_cast_or_null<SubsetExtractionOpInterface>(op))
    return subset.getSourceOperand().get();
  return {};
}

/// Whether `op` reads a part of a tensor that changes in an enclosing loop.
/// Recomputing the read looks free within this block, but the enclosing loop
/// would then have to store the whole tensor on each trip.
bool SplitEngine::readsLoopState(Operation *op) const {
  Value tensor = getPartlyReadTensor(op);
  if (!outermostLoop || !tensor || tensor.getParentBlock() == op->getBlock())
    return false;
  while (Value whole = getPartlyReadTensor(tensor.getDefiningOp()))
    tensor = whole;
  return outermostLoop->isAncestor(tensor.getParentBlock()->getParentOp());
}

// What to store is a minimum cut between the values that the linear ops use and
// those that cannot be recomputed, in which each value weighs its size.
Residuals SplitEngine::planResiduals(Block &block, ValueRange yielded,
                                     Value counter, Economy economy) {
  auto isLocal = [&](Value value) {
    return value.getParentBlock() == &block && !linearity.contains(value) &&
           value != counter;
  };
  auto getLocalInputs = [&](Operation *op) {
    return llvm::filter_to_vector(getUsedValues(op), isLocal);
  };
  auto isRecomputable = [&](Operation *op) {
    return op && isRepeatable(op) &&
           (economy == Economy::Memory ||
            (!isCostly(op) && !readsLoopState(op)));
  };
  SetVector<Value> needed;
  for (Operation &op : block.without_terminator())
    if (linearity.isLinear(&op))
      needed.insert_range(getLocalInputs(&op));
  needed.insert_range(llvm::make_filter_range(yielded, isLocal));

  // A value is two nodes, and cutting the edge between them stores it.
  MinCut network;
  llvm::MapVector<Value, unsigned> nodes;
  auto getNode = [&](Value value) {
    auto [entry, isNew] = nodes.try_emplace(value);
    if (isNew) {
      entry->second = network.addNode();
      network.addEdge(entry->second, network.addNode(), estimateBytes(value));
    }
    return entry->second;
  };
  for (Value value : needed)
    network.addEdge(MinCut::kSource, getNode(value));
  for (size_t next = 0; next < nodes.size(); ++next) {
    auto [value, node] = nodes.begin()[next];
    if (!isRecomputable(value.getDefiningOp()))
      network.addEdge(node + 1, MinCut::kSink);
    else
      for (Value input : getLocalInputs(value.getDefiningOp()))
        network.addEdge(node + 1, getNode(input));
  }
  BitVector isOnLinearSide = network.solve();

  Residuals residuals;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (!isOnLinearSide[nodes[value] + 1])
      residuals.stored.insert(value);
    else if (residuals.recomputed.insert(value.getDefiningOp()).second)
      needed.insert_range(getLocalInputs(value.getDefiningOp()));
  }
  return residuals;
}

void SplitEngine::moveLinearOps(Block &block, const Residuals &residuals,
                                IRMapping &mapping) {
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (residuals.recomputed.contains(&op)) {
      clone(op, mapping);
    } else if (linearity.isLinear(&op)) {
      op.moveBefore(getInsertionBlock(), getInsertionPoint());
      op.walk([&](Operation *nested) {
        for (OpOperand &operand : nested->getOpOperands())
          operand.set(mapping.lookupOrDefault(operand.get()));
      });
    }
  }
}

void SplitEngine::replaceSplitOp(Operation *op, ValueRange primals,
                                 ValueRange tangents) {
  auto primal = primals.begin(), tangent = tangents.begin();
  SmallVector<Value> replacements =
      llvm::map_to_vector(op->getResults(), [&](Value result) {
        return linearity.contains(result) ? *tangent++ : *primal++;
      });
  assert(tangent <= tangents.end() && primal <= primals.end() &&
         "expected a replacement for each result");
  for (Value value : tangents)
    linearity.insert(value);
  replaceOp(op, replacements);
}

// A rewriter has no notification for block arguments.
void SplitEngine::eraseLinearArguments(Block &block) {
  block.eraseArguments([&](BlockArgument argument) {
    bool isLinear = linearity.contains(argument);
    assert((!isLinear || argument.use_empty()) && "the argument is still used");
    forgetValue(argument);
    return isLinear;
  });
}
