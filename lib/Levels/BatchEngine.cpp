#include "tensorad/Levels/BatchEngine.h"
#include "BatchLoop.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/RuleInterfaces.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tad;

Value tad::moveAxis(OpBuilder &builder, Location loc, Value tensor,
                    int64_t from, int64_t to) {
  if (from == to)
    return tensor;
  SmallVector<OpFoldResult> sizes = getSizes(builder, loc, tensor);
  auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(sizes)));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  Value empty = createEmpty(
      builder, loc,
      llvm::map_to_vector(order, [&](int64_t dim) { return sizes[dim]; }),
      getElementTypeOrSelf(tensor));
  return linalg::TransposeOp::create(builder, loc, tensor, empty, order)
      ->getResult(0);
}

static bool isScalar(Type type) {
  return isNumberOrTensor(type) && !isa<TensorType>(type);
}

bool BatchEngine::isBatchable(Type type) { return isNumberOrTensor(type); }

bool BatchEngine::anyBatched(ValueRange values) const {
  return llvm::any_of(values, [&](Value value) { return isBatched(value); });
}

RankedTensorType BatchEngine::getBatchedType(Type example) const {
  SmallVector<int64_t> shape = decomposeMixedValues({size}).first;
  if (auto tensor = dyn_cast<RankedTensorType>(example))
    llvm::append_range(shape, tensor.getShape());
  return RankedTensorType::get(shape, getElementTypeOrSelf(example));
}

SmallVector<OpFoldResult> BatchEngine::getBatchedSizes(Value value) {
  Value known =
      isBatched(value) ? batches.lookup(value).rows : getUniform(value);
  SmallVector<OpFoldResult> sizes = getSizes(*this, value.getLoc(), known);
  if (isBatched(value))
    sizes.front() = size;
  else
    sizes.insert(sizes.begin(), size);
  return sizes;
}

Value BatchEngine::getBatched(Value value) {
  Location loc = value.getLoc();
  auto [rows, order] = batches.lookup(value);
  assert((rows || !isBatched(value)) && "a value is used before it is batched");
  if (isBatched(value) && !order)
    return rows;
  SmallVector<OpFoldResult> sizes = getBatchedSizes(value);
  auto exampleDims = llvm::to_vector(llvm::seq<int64_t>(1, std::ssize(sizes)));
  if (isBatched(value)) {
    exampleDims.insert(exampleDims.begin(), kIndexed);
    return GatherOp::create(*this, loc, rows.getType(), rows, order,
                            decomposeMixedValues(sizes).second, exampleDims,
                            ArrayRef<int64_t>{0});
  }
  Value uniform = getUniform(value);
  if (hasUndefinedContents(uniform))
    return createEmpty(*this, loc, sizes, getElementTypeOrSelf(value));
  if (TypedAttr constant = matchUniformConstant(uniform))
    uniform = arith::ConstantOp::create(*this, loc, constant);
  return createBroadcast(*this, loc, uniform, sizes, exampleDims);
}

void BatchEngine::setBatched(Value value, Value rows) {
  batches[value] = {
      castTo(*this, value.getLoc(), rows, getBatchedType(value.getType())), {}};
  replaceShapeUses(value);
}

/// Maps the batched `value` to a `tensor.empty` with the shape of one example,
/// for the ops that use only its shape.
void BatchEngine::replaceShapeUses(Value value) {
  if (llvm::none_of(value.getUses(), isUsedForShapeOnly))
    return;
  SmallVector<OpFoldResult> sizes = getBatchedSizes(value);
  copies.map(value,
             tensor::EmptyOp::create(
                 *this, value.getLoc(), value.getType(),
                 decomposeMixedValues(ArrayRef(sizes).drop_front()).second));
}

SmallVector<Value> BatchEngine::getUniforms(ValueRange values) const {
  return llvm::map_to_vector(values,
                             [&](Value value) { return getUniform(value); });
}

SmallVector<OpFoldResult>
BatchEngine::getUniforms(ArrayRef<OpFoldResult> values) const {
  return llvm::map_to_vector(values, [&](OpFoldResult value) -> OpFoldResult {
    auto dynamic = dyn_cast<Value>(value);
    return dynamic ? getUniform(dynamic) : value;
  });
}

Value BatchEngine::get(Value value) {
  return isBatched(value) ? getBatched(value) : getUniform(value);
}

void BatchEngine::set(Value value, Value replacement) {
  if (isBatched(value))
    setBatched(value, replacement);
  else
    copies.map(value, replacement);
}

Value BatchEngine::getExample(OpBuilder &builder, Value value,
                              Value index) const {
  if (!isBatched(value))
    return getUniform(value);
  auto [rows, order] = batches.lookup(value);
  if (order)
    index = tensor::ExtractOp::create(builder, value.getLoc(), order, index);
  return readExample(builder, value.getLoc(), rows, index, value.getType());
}

LogicalResult BatchEngine::abort() {
  isAborted = true;
  return failure();
}

LogicalResult BatchEngine::batchElementwise(Operation *op) {
  auto shaped = llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<RankedTensorType>(operand.getType());
  });
  IRMapping operands;
  for (Value operand : op->getOperands()) {
    // A scalar among tensors, such as a select's condition, applies to all.
    if (shaped == op->getOperands().end() || !isScalar(operand.getType()))
      operands.map(operand, getBatched(operand));
    else if (isBatched(operand))
      operands.map(operand,
                   createBroadcast(*this, op->getLoc(), getBatched(operand),
                                   getBatchedSizes(*shaped), {0}));
    else
      operands.map(operand, getUniform(operand));
  }
  Operation *batched = clone(*op, operands);
  for (Value rows : batched->getResults())
    rows.setType(getBatchedType(rows.getType()));
  for (auto [result, rows] : llvm::zip(op->getResults(), batched->getResults()))
    setBatched(result, rows);
  return success();
}

LogicalResult BatchEngine::batchScalarOp(Operation *op) {
  SmallVector<Indexed> inputs =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return indexInOrder(getBatched(operand));
      });
  for (OpResult result : op->getResults()) {
    Value empty = createEmpty(*this, op->getLoc(), size, result.getType());
    setBatched(result, createGeneric(
                           *this, op->getLoc(), inputs, indexInOrder(empty),
                           [&](OpBuilder &b, Location, ValueRange elements) {
                             Operation *scalar = b.clone(*op);
                             scalar->setOperands(elements.drop_back());
                             return scalar->getResult(result.getResultNumber());
                           }));
  }
  return success();
}

LogicalResult BatchEngine::batchInLoop(Operation *op) {
  // Nothing says that the examples' results have one shape.
  if (llvm::any_of(op->getResults(), [&](Value result) {
        return hasDynamicShape(result.getType()) || !isBatched(result);
      }))
    return failure();
  // What one example writes to a global, it must read before the next one runs.
  if (touchesGlobal(op) || (path.contains(Value()) && touchesSharedMemory(op)))
    return failure();
  loopedOps.push_back(op);
  SmallVector<Value> stacks = createBatchLoop(
      *this, op->getLoc(), size, op->getResultTypes(),
      [&](OpBuilder &builder, Value index) -> SmallVector<Value> {
        IRMapping examples;
        for (Value used : getUsedValues(op))
          examples.map(used, getExample(builder, used, index));
        return builder.clone(*op, examples)->getResults();
      });
  for (auto [result, rows] : llvm::zip(op->getResults(), stacks))
    setBatched(result, rows);
  return success();
}

static void assertSize(OpBuilder &builder, Location loc, OpFoldResult size,
                       OpFoldResult expected) {
  if (size == expected)
    return;
  Value agrees = arith::CmpIOp::create(
      builder, loc, arith::CmpIPredicate::eq,
      getValueOrCreateConstantIndexOp(builder, loc, size),
      getValueOrCreateConstantIndexOp(builder, loc, expected));
  cf::AssertOp::create(builder, loc, agrees,
                       "the batches of one level have different sizes");
}

void BatchEngine::enter(Operation *op) {
  auto entry = cast<BatchOp>(op);
  Value batch = getUniform(entry.getBatch());
  Location loc = op->getLoc();
  assertSize(*this, loc, getSize(*this, loc, batch, entry.getAxis()), size);
  setBatched(entry, moveAxis(*this, loc, batch, entry.getAxis(), 0));
}

LogicalResult BatchEngine::leave(Operation *op) {
  auto exit = cast<UnbatchOp>(op);
  Location loc = op->getLoc();
  if (exit.getSize()) {
    if (isBatched(exit.getSize()))
      return failure();
    assertSize(*this, loc, getUniform(exit.getSize()), size);
  }
  Value batch =
      moveAxis(*this, loc, getBatched(exit.getExample()), 0, exit.getAxis());
  copies.map(exit.getResult(), castTo(*this, loc, batch, exit.getType()));
  return success();
}

/// Whether `op` is a cast such as from `tensor<2xui32>` to `tensor<2xi32>`,
/// which StableHLO's lowering leaves around each use of unsigned integers.
static bool isSignednessCast(Operation *op) {
  if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() != 1 ||
      op->getNumResults() != 1)
    return false;
  auto from = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  auto to = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return from && to && from.getShape() == to.getShape() &&
         from.getElementType().isInteger() &&
         to.getElementType().isInteger(from.getElementTypeBitWidth());
}

LogicalResult BatchEngine::batch(Operation *op) {
  if (entries.contains(op)) {
    enter(op);
    return success();
  }
  if (exits.contains(op))
    return leave(op);
  SetVector<Value> values = getUsedValues(op);
  values.insert_range(op->getResults());
  if (getLevel(op) && !isa<DetachOp>(op))
    return failure();
  if (llvm::any_of(values, [&](Value value) {
        return isBatched(value) && !isBatchable(value.getType());
      }))
    return failure();

  if (auto rule = dyn_cast<BatchRule>(op))
    return rule.batch(*this);
  if (OpTrait::hasElementwiseMappableTraits(op) || isa<DetachOp>(op) ||
      isSignednessCast(op))
    return batchElementwise(op);
  if (op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
      llvm::all_of(values, [](Value v) { return isScalar(v.getType()); }))
    return batchScalarOp(op);
  return batchInLoop(op);
}

LogicalResult BatchEngine::batch(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (!path.contains(&op)) {
      clone(op, copies);
    } else if (failed(batch(&op))) {
      unbatchableOp = unbatchableOp ? unbatchableOp : &op;
      return failure();
    }
  }
  return success();
}

/// Takes the batch's size from the types, or else from the first entry.
LogicalResult BatchEngine::findSize(const Level &level) {
  Operation *sized = nullptr;
  for (Operation *op :
       llvm::concat<Operation *const>(level.entries, level.exits)) {
    auto entry = dyn_cast<BatchOp>(op);
    int64_t count = entry
                        ? entry.getBatch().getType().getDimSize(entry.getAxis())
                        : cast<UnbatchOp>(op).getType().getDimSize(
                              cast<UnbatchOp>(op).getAxis());
    if (ShapedType::isDynamic(count))
      continue;
    if (sized && !isConstantIntValue(size, count)) {
      InFlightDiagnostic error = op->emitOpError("has a batch of ")
                                 << count << ", unlike the rest of its level";
      error.attachNote(sized->getLoc())
          << "this batch is of " << getConstantIntValue(size).value_or(0);
      return error;
    }
    sized = op;
    size = getIndexAttr(count);
  }
  if (sized)
    return success();

  auto first = cast<BatchOp>(level.entries.front());
  setInsertionPointAfterValue(first.getBatch());
  size = tensor::DimOp::create(*this, first.getLoc(), first.getBatch(),
                               first.getAxis())
             .getResult();
  for (Operation *exit : level.exits)
    if (level.block->findAncestorOpInBlock(*exit)->isBeforeInBlock(first))
      return exit->emitOpError("of a dynamic size must follow an entry");
  return success();
}

static LogicalResult checkNothingEscapes(const Level &level, const Path &path) {
  auto report = [&](Operation *user) -> LogicalResult {
    InFlightDiagnostic error =
        user->emitOpError("lets a value escape batch level ")
        << level.number << "; take it out with tad.unbatch";
    error.attachNote(level.entries.front()->getLoc())
        << "batch level " << level.number << " is entered here";
    return error;
  };
  Block &block = *level.block;
  for (Value value : getUsedValues(&block.back()))
    if (path.contains(value))
      return report(&block.back());
  for (Operation &op : block)
    for (OpOperand &use : op.getUses())
      if (path.contains(use.get()) && !isUsedForShapeOnly(use) &&
          !block.findAncestorOpInBlock(*use.getOwner()))
        return report(use.getOwner());
  return success();
}

LogicalResult BatchEngine::run(const Level &level) {
  assert(level.kind == LevelKind::Batch && "expected a batch level");
  if (failed(checkNothingEscapes(level, path)) || failed(findSize(level)))
    return failure();
  entries.insert_range(level.entries);
  exits.insert_range(level.exits);
  Block &block = *level.block;
  SetVector<Operation *> originals(llvm::from_range,
                                   llvm::make_pointer_range(block));
  auto onPath = llvm::filter_to_vector(
      originals, [&](Operation *op) { return path.contains(op); });
  for (Operation *op : onPath) {
    setInsertionPoint(op);
    if (succeeded(batch(op)))
      continue;
    unbatchableOp = unbatchableOp ? unbatchableOp : op;
    break;
  }
  if (isAborted)
    return failure();

  // Undo what has been built, and run the whole level as a loop.
  if (unbatchableOp) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (!originals.contains(&op))
        op.erase();
    unbatchableOp->emitRemark("batch level ")
        << level.number << " runs as a loop, since a shape or an effect of '"
        << unbatchableOp->getName() << "' depends on the example";
    copies.clear();
    for (Operation *entry : level.entries) {
      setInsertionPoint(entry);
      enter(entry);
    }
    for (Operation *exit : level.exits) {
      setInsertionPoint(exit);
      if (Value stated = cast<UnbatchOp>(exit).getSize())
        assertSize(*this, exit->getLoc(), stated, size);
    }
    return runLevelInLoop(level, size, [&](Operation *entry) {
      return batches.lookup(entry->getResult(0)).rows;
    });
  }

  for (Operation *op : loopedOps)
    op->emitRemark("'") << op->getName()
                        << "' has no batch rule, so it runs in a loop";
  for (Operation *op : llvm::reverse(onPath)) {
    setInsertionPoint(op);
    for (Value result : op->getResults()) {
      // A rule may have added a use of its shape since it was batched.
      if (!copies.contains(result))
        replaceShapeUses(result);
      if (Value copy = copies.lookupOrNull(result))
        result.replaceAllUsesWith(copy);
    }
    op->erase();
  }
  return success();
}
