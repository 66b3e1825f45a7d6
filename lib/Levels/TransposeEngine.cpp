#include "tensorad/Levels/TransposeEngine.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/RuleInterfaces.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Levels/JvpEngine.h"
#include "tensorad/Levels/Reverse.h"

using namespace mlir;
using namespace mlir::tad;

TransposeEngine TransposeEngine::nest(Block *block) const {
  TransposeEngine nested(linearity, getContext());
  nested.parent = this;
  nested.setInsertionPointToEnd(block);
  return nested;
}

const TransposeEngine &TransposeEngine::getRoot() const {
  return parent ? parent->getRoot() : *this;
}

LogicalResult TransposeEngine::transpose(ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::reverse(ops)) {
    if (isPlaceholder(op) || llvm::none_of(op->getResults(), [&](Value result) {
          return getCotangent(result);
        }))
      continue;
    auto rule = dyn_cast<TransposeRule>(op);
    if (!rule)
      return emitNotLinear(op);
    if (failed(rule.transpose(*this)) || getRoot().isAborted)
      return failure();
  }
  return success();
}

LogicalResult TransposeEngine::transpose(Block &block, ArrayRef<Value> seeds) {
  SmallVector<Operation *> linearOps;
  for (Operation &op : block.without_terminator()) {
    if (linearity.isLinear(&op)) {
      linearOps.push_back(&op);
      continue;
    }
    for (Value used : getUsedValues(&op))
      primals.map(used, getPrimal(used));
    clone(op, primals);
  }
  for (auto [yielded, seed] :
       llvm::zip_equal(block.back().getOperands(), seeds))
    if (seed && failed(accumulate(&block.back(), yielded, seed)))
      return failure();
  return transpose(linearOps);
}

Value TransposeEngine::getPrimal(Value value) const {
  for (const TransposeEngine *engine = this; engine; engine = engine->parent)
    if (Value copy = engine->primals.lookupOrNull(value))
      return copy;
  return value;
}

SmallVector<Value> TransposeEngine::getPrimals(ValueRange values) const {
  return llvm::map_to_vector(values,
                             [&](Value value) { return getPrimal(value); });
}

SmallVector<OpFoldResult>
TransposeEngine::getPrimals(ArrayRef<OpFoldResult> values) const {
  return llvm::map_to_vector(values, [&](OpFoldResult value) -> OpFoldResult {
    auto dynamic = dyn_cast<Value>(value);
    return dynamic ? getPrimal(dynamic) : value;
  });
}

SmallVector<OpFoldResult> TransposeEngine::getSizes(Value value) {
  if (std::optional<SmallVector<OpFoldResult>> noted = findNotedShape(value))
    return getPrimals(*noted);
  return tad::getSizes(*this, value.getLoc(), getPrimal(value));
}

Value TransposeEngine::getCotangentOrZero(Value linear) {
  if (Value cotangent = getCotangent(linear))
    return cotangent;
  if (hasZeroAndSum(linear.getType()))
    return createZeros(*this, linear.getLoc(), linear.getType(),
                       getSizes(linear));
  emitMissingTangents(linear.getLoc(), linear.getType());
  getRoot().isAborted = true;
  return linear;
}

void TransposeEngine::setCotangent(Value linear, Value cotangent) {
  cotangents[linear] =
      cotangent ? castTo(*this, cotangent.getLoc(), cotangent, linear.getType())
                : Value();
}

/// Whether `term` is zero or undefined, perhaps after copies and broadcasts.
static bool addsNothing(Value term) {
  if (isZero(term) || hasUndefinedContents(term))
    return true;
  Operation *owner = isa<OpResult>(term) ? term.getDefiningOp()
                                         : term.getParentBlock()->getParentOp();
  auto contents = dyn_cast<ContentsRule>(owner);
  Value copied = contents ? contents.getCopiedValue(term) : Value();
  return copied && addsNothing(copied);
}

LogicalResult TransposeEngine::accumulate(Operation *op, Value operand,
                                          function_ref<Value()> build) {
  if (!isLinear(operand))
    return !linearity.isCustomRule() || addsNothing(operand)
               ? success()
               : emitNotLinear(op);
  if (getCotangent(operand) && !hasZeroAndSum(operand.getType()))
    return emitMissingTangents(operand.getLoc(), operand.getType());
  Value term = castTo(*this, op->getLoc(), build(), operand.getType());
  setCotangent(operand,
               createSum(*this, op->getLoc(), getCotangent(operand), term));
  return success();
}
