#include "BatchLoop.h"
#include "Dialect/IR/Compatibility.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Effects.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Levels/BatchEngine.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::touchesGlobal(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        return WalkResult(failure(mayAccessGlobal(nested)));
      })
      .wasInterrupted();
}

bool tad::touchesSharedMemory(Operation *op) {
  MemoryAccesses accesses;
  auto visit = [&](Operation *nested) {
    MemoryAccess access = accesses.get(nested);
    return WalkResult(failure((access.isNamed || access.isUnknown) &&
                              (access.reads || access.writes)));
  };
  return op->walk(visit).wasInterrupted();
}

/// Whether `value` is what writes, loops and branches have made of a tape.
static bool isTape(Value value) {
  SetVector<Value> versions;
  versions.insert(value);
  for (size_t next = 0; next < versions.size(); ++next) {
    Value version = versions[next];
    Operation *op = isa<OpResult>(version)
                        ? version.getDefiningOp()
                        : version.getParentBlock()->getParentOp();
    if (isa<TapeOp>(op))
      return true;
    if (auto record = dyn_cast<RecordOp>(op))
      versions.insert(record.getTape());
    else if (isa<tensor::InsertOp, tensor::InsertSliceOp>(op))
      versions.insert(op->getOperand(1));
    else if (isa<tensor::CastOp, arith::IndexCastOp>(op))
      versions.insert(op->getOperand(0));
    else if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
      for (auto &[operand, inputs] : compat::getForwardedOperands(branch))
        if (llvm::is_contained(inputs, version))
          versions.insert(operand->get());
  }
  return false;
}

/// Writes `example`, whose sizes are dynamic, to `rows`. The first example sets
/// the sizes, and the others must agree. Tapes are padded to the longest.
static Value appendExample(OpBuilder &builder, Location loc, Value rows,
                           Value index, Value example) {
  auto isEqual = [&](Value a, Value b) {
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, a, b);
  };
  Value isFirst =
      isEqual(index, arith::ConstantIndexOp::create(builder, loc, 0));
  bool isPadded = isTape(example);
  for (auto [dim, size] : llvm::enumerate(getSizes(builder, loc, example))) {
    if (isPadded || !isa<Value>(size))
      continue;
    Value agrees = isEqual(cast<Value>(size),
                           tensor::DimOp::create(builder, loc, rows, dim + 1));
    cf::AssertOp::create(builder, loc,
                         arith::OrIOp::create(builder, loc, isFirst, agrees),
                         "the examples of a batch have different shapes");
  }
  return RecordOp::create(builder, loc, example, rows, index, /*grow=*/true);
}

SmallVector<Value> tad::createBatchLoop(
    OpBuilder &builder, Location loc, OpFoldResult size, TypeRange exampleTypes,
    function_ref<SmallVector<Value>(OpBuilder &, Value)> body) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  SmallVector<Value> empties;
  for (Type type : exampleTypes) {
    SmallVector<OpFoldResult> sizes = {size};
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      llvm::append_range(
          sizes,
          getMixedValues(tensor.getShape(),
                         SmallVector<Value>(tensor.getNumDynamicDims(), zero),
                         builder));
    empties.push_back(
        createEmpty(builder, loc, sizes, getElementTypeOrSelf(type)));
  }
  Value end = getValueOrCreateConstantIndexOp(builder, loc, size);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  auto stack = [&](OpBuilder &b, Location loc, Value index, ValueRange stacks) {
    SmallVector<Value> next;
    for (auto [rows, example] : llvm::zip_equal(stacks, body(b, index)))
      next.push_back(hasDynamicShape(example.getType())
                         ? appendExample(b, loc, rows, index, example)
                         : createEntryWrite(b, loc, rows, index, example));
    scf::YieldOp::create(b, loc, next);
  };
  return scf::ForOp::create(builder, loc, zero, end, one, empties, stack)
      .getResults();
}

Value tad::readExample(OpBuilder &builder, Location loc, Value rows,
                       Value index, Type example) {
  SmallVector<OpFoldResult> sizes = getSizes(builder, loc, rows);
  return createEntryRead(builder, loc, rows, index, example,
                         ArrayRef(sizes).drop_front());
}

namespace {
/// Runs a batch level one example at a time. It scans the block and collects
/// the exits and the ops with effects. When an op needs the result of one of
/// those exits, it builds a loop for all that it has collected, and starts
/// anew.
class LevelLoop {
public:
  LevelLoop(const Level &level, OpFoldResult size,
            function_ref<Value(Operation *)> rowsOf)
      : level(level), size(size), rowsOf(rowsOf),
        batched(level.findCarriers(level.getDependence())) {}

  LogicalResult run();

private:
  bool dependsOnExample(Operation *op) const;
  bool usesPendingExit(Operation *op) const;
  SmallVector<Operation *> findOpsToRun() const;
  void buildBefore(Operation *position);

  const Level &level;
  OpFoldResult size;
  function_ref<Value(Operation *)> rowsOf;
  DenseSet<Value> batched;
  /// What the next loop must run, apart from what these depend on.
  SmallVector<UnbatchOp> exits;
  SmallVector<Operation *> effects;
};
} // namespace

bool LevelLoop::dependsOnExample(Operation *op) const {
  auto isBatched = [&](Value value) { return batched.contains(value); };
  return llvm::any_of(getUsedValues(op), isBatched) ||
         llvm::any_of(op->getResults(), isBatched);
}

bool LevelLoop::usesPendingExit(Operation *op) const {
  return llvm::any_of(getUsedValues(op), [&](Value value) {
    return llvm::is_contained(exits, value.getDefiningOp<UnbatchOp>());
  });
}

SmallVector<Operation *> LevelLoop::findOpsToRun() const {
  SetVector<Operation *> ops(llvm::from_range, effects);
  auto require = [&](Value value) {
    Operation *source = value.getDefiningOp();
    if (source && source->getBlock() == level.block && batched.contains(value))
      ops.insert(source);
  };
  for (UnbatchOp exit : exits)
    require(exit.getExample());
  for (size_t next = 0; next < ops.size(); ++next)
    llvm::for_each(getUsedValues(ops[next]), require);
  auto sorted = llvm::to_vector(ops);
  llvm::sort(sorted, std::mem_fn(&Operation::isBeforeInBlock));
  return sorted;
}

void LevelLoop::buildBefore(Operation *position) {
  if (exits.empty() && effects.empty())
    return;
  OpBuilder builder(position);
  Location loc = level.entries.front()->getLoc();
  SmallVector<Type> types = llvm::map_to_vector(
      exits, [](UnbatchOp exit) { return exit.getExample().getType(); });
  auto runExample = [&](OpBuilder &b, Value index) {
    IRMapping mapping;
    for (Operation *op : findOpsToRun()) {
      if (llvm::is_contained(level.entries, op))
        mapping.map(op->getResult(0), readExample(b, loc, rowsOf(op), index,
                                                  op->getResult(0).getType()));
      else
        b.clone(*op, mapping);
    }
    return llvm::map_to_vector(exits, [&](UnbatchOp exit) {
      return mapping.lookupOrDefault(exit.getExample());
    });
  };
  for (auto [exit, rows] :
       llvm::zip(exits, createBatchLoop(builder, loc, size, types, runExample)))
    exit.replaceAllUsesWith(
        castTo(builder, loc, moveAxis(builder, loc, rows, 0, exit.getAxis()),
               exit.getType()));
  exits.clear();
  effects.clear();
}

LogicalResult LevelLoop::run() {
  SmallVector<Operation *> replaced;
  for (Operation &op : *level.block) {
    bool isLast = &op == &level.block->back();
    // If an example writes to globals (the null value), every op between the
    // entries and the exits that may use them must run in the loop.
    bool sharesGlobals = batched.contains(Value()) && touchesSharedMemory(&op);
    bool followsLoop = sharesGlobals && !level.exits.empty() &&
                       level.exits.back()->isBeforeInBlock(&op);
    bool joinsLoop = sharesGlobals && !followsLoop &&
                     level.entries.front()->isBeforeInBlock(&op);
    if (isLast || followsLoop || usesPendingExit(&op))
      buildBefore(&op);
    if (llvm::is_contained(level.exits, &op)) {
      exits.push_back(cast<UnbatchOp>(op));
      replaced.push_back(&op);
      continue;
    }
    if (!joinsLoop && !dependsOnExample(&op))
      continue;
    if (isLast || llvm::any_of(op.getUsers(), [&](Operation *user) {
          return !level.block->findAncestorOpInBlock(*user);
        }))
      return op.emitOpError("lets a size that depends on the example escape "
                            "batch level ")
             << level.number;
    // In a loop the examples may differ in shape, so even an op that uses only
    // a shape depends on the example.
    batched.insert_range(op.getResults());
    replaced.push_back(&op);
    if (!llvm::is_contained(level.entries, &op) && !isMemoryEffectFree(&op))
      effects.push_back(&op);
  }
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  return success();
}

LogicalResult tad::runLevelInLoop(const Level &level, OpFoldResult size,
                                  function_ref<Value(Operation *)> rowsOf) {
  for (Operation *exit : level.exits)
    if (exit->getBlock() != level.block)
      return exit->emitOpError(
          "must stand in the block of its level's entries, "
          "since that level runs as a loop");
  return LevelLoop(level, size, rowsOf).run();
}
