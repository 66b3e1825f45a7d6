// The residuals are a minimum cut between the values that backward needs and
// those that it cannot recompute, in which a value costs by its size.

#include "Residuals.h"
#include "Levels/Costs.h"
#include "Levels/ResidualCut.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::tad;

static bool isCheap(Operation *op) {
  return op && isRepeatable(op) && !isCostly(op);
}

/// Whether forward has `value` in memory even if it is not a residual. Other
/// values may vanish when their ops are fused.
static bool isMaterialized(Value value, Operation *handOver) {
  // Even a product reads its factor through a transpose.
  if (value.getDefiningOp<linalg::TransposeOp>())
    return false;
  return !isCheap(value.getDefiningOp()) ||
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           user = handOver->getBlock()->findAncestorOpInBlock(*user);
           return !handOver->isBeforeInBlock(user) && !isCheap(user);
         });
}

/// The values that cheap ops compute from constants and sizes alone, such as
/// zeros and a triangular mask.
static DenseSet<Value> findConstants(Block &block) {
  DenseSet<Value> constants;
  auto isGiven = [&](Value value) {
    return value.getType().isIndex() || constants.contains(value);
  };
  for (Operation &op : block)
    if (llvm::all_of(getUsedValues(&op), isGiven) && isCheap(&op))
      constants.insert_range(op.getResults());
  return constants;
}

/// The costs of a byte. Storing takes a write and a read, unless the value is
/// written anyway. Recomputing costs little, but more than a few sizes do.
constexpr int64_t kStoreCost = 24, kKeepCost = 16, kRecomputeCost = 1;

static int64_t getCostOfStoring(Value value, Operation *handOver) {
  int64_t cost = estimateBytes(value) *
                 (isMaterialized(value, handOver) ? kKeepCost : kStoreCost);
  // Guessed sizes must not make a table seem smaller than the rows looked up.
  Value whole = getPartlyReadTensor(value.getDefiningOp());
  if (whole &&
      (hasDynamicShape(whole.getType()) || hasDynamicShape(value.getType())))
    return std::min(cost, estimateBytes(whole) * kKeepCost);
  return cost;
}

/// Those of `values` in `block`, in the order of their definitions.
static SmallVector<Value> sortByDefinition(Block &block,
                                           const SetVector<Value> &values) {
  SmallVector<Value> all(block.getArguments());
  for (Operation &op : block)
    llvm::append_range(all, op.getResults());
  return llvm::filter_to_vector(
      all, [&](Value value) { return values.contains(value); });
}

SmallVector<Value> tad::chooseResiduals(Operation *handOver,
                                        ArrayRef<Value> needed) {
  DenseSet<Value> constants = findConstants(*handOver->getBlock());
  auto getCostOfRecomputing = [&](Value value) -> std::optional<int64_t> {
    if (!isCheap(value.getDefiningOp()))
      return std::nullopt;
    return constants.contains(value) ? 0
                                     : estimateBytes(value) * kRecomputeCost;
  };
  Residuals residuals = cutResiduals(
      needed, [&](Value value) { return getCostOfStoring(value, handOver); },
      getCostOfRecomputing,
      [](Operation *op) -> SmallVector<Value> {
        return getUsedValues(op).takeVector();
      });
  return sortByDefinition(*handOver->getBlock(), residuals.stored);
}
