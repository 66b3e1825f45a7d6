#include "Recursion.h"
#include "Cycle.h"
#include "Rules/ControlFlow/ControlFlow.h"
#include "Rules/ControlFlow/Loops.h"
#include "Rules/ControlFlow/NestTapes.h"
#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::recursion;

namespace {
/// Builds what one block does to the stacks.
class Frame {
public:
  Frame(Cycle &cycle, OpBuilder &builder, Location loc, Value depth,
        ValueRange stacks)
      : atEntry(stacks), stacks(stacks), cycle(cycle), b(builder), loc(loc),
        depth(depth) {}

  /// Returns the next block and the next depth, followed by the stacks.
  SmallVector<Value> run(Block &block);
  /// Starts `callee` one deeper, to return to the block numbered `next`.
  SmallVector<Value> enter(Member &callee, ArrayRef<Value> arguments,
                           int64_t next);
  /// What `callee` has returned from one deeper.
  SmallVector<Value> getResults(const Member &callee);

private:
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, loc, value);
  }
  Value getDepth(int64_t change) {
    return b.createOrFold<arith::AddIOp>(loc, depth, index(change));
  }
  Value load(Slot slot, Value at);
  void store(Slot slot, Value at, Value value);
  Value get(Value value);
  SmallVector<Value> get(ValueRange values);
  void keep(ValueRange originals, ArrayRef<Value> values, Value at);
  Value chooseSuccessor(Operation *terminator);
  SmallVector<Value> goTo(Value block, Value at) {
    return prepend(block, prepend(at, stacks));
  }

  ValueRange atEntry;
  SmallVector<Value> stacks;
  Cycle &cycle;
  OpBuilder &b;
  Location loc;
  Value depth;
  IRMapping copies;
};
} // namespace

Value Frame::load(Slot slot, Value at) {
  if (slot.isShared)
    return atEntry[slot.position];
  SmallVector<OpFoldResult> sizes;
  if (auto tensor = dyn_cast<RankedTensorType>(slot.type)) {
    SmallVector<Value> dynamic;
    for (Value stack :
         ArrayRef(stacks).slice(slot.position + 1, tensor.getNumDynamicDims()))
      dynamic.push_back(tensor::ExtractOp::create(b, loc, stack, at));
    sizes = getMixedValues(tensor.getShape(), dynamic, b);
    if (llvm::is_contained(tensor.getShape(), 0))
      return createEmpty(b, loc, sizes, tensor.getElementType());
  }
  return createEntryRead(b, loc, stacks[slot.position], at, slot.type, sizes);
}

// An entry is written many times, so a record only makes room for it.
void Frame::store(Slot slot, Value at, Value value) {
  if (slot.isShared) {
    stacks[slot.position] = value;
    return;
  }
  SmallVector<Value> parts = prepend(value, SmallVector<Value>());
  llvm::append_range(parts, getDynamicSizes(b, loc, value));
  for (auto [stack, part] :
       llvm::zip(MutableArrayRef(stacks).drop_front(slot.position), parts)) {
    stack = reserve(b, loc, stack, at, part.getType(), getSizes(b, loc, part));
    stack = createEntryWrite(b, loc, stack, at, part);
  }
}

Value Frame::get(Value value) {
  if (Value outside = cycle.invariants.lookup(value)) {
    copies.map(value, outside);
  } else if (!copies.contains(value) && cycle.isRemade(value)) {
    get(value.getDefiningOp()->getOperands());
    b.clone(*value.getDefiningOp(), copies);
  } else if (!copies.contains(value)) {
    copies.map(value, load(cycle.slots.at(value), depth));
  }
  return copies.lookup(value);
}

SmallVector<Value> Frame::get(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return get(value); });
}

/// Stores each of `values` that is not null, if its original has a slot.
void Frame::keep(ValueRange originals, ArrayRef<Value> values, Value at) {
  for (auto [original, value] : llvm::zip_equal(originals, values))
    if (value && cycle.slots.contains(original))
      store(cycle.slots.at(original), at, value);
}

SmallVector<Value> Frame::enter(Member &callee, ArrayRef<Value> arguments,
                                int64_t next) {
  Value deeper = getDepth(1);
  keep(callee.copy->getArguments(), arguments, deeper);
  store(cycle.returnBlock, deeper, index(next));
  return goTo(index(cycle.blocks.lookup(&callee.copy->front())), deeper);
}

SmallVector<Value> Frame::getResults(const Member &callee) {
  return llvm::map_to_vector(
      callee.results, [&](Slot slot) { return load(slot, getDepth(1)); });
}

Value Frame::chooseSuccessor(Operation *terminator) {
  auto numberOf = [&](Block *block) {
    return index(cycle.blocks.lookup(block));
  };
  if (auto jump = dyn_cast<cf::BranchOp>(terminator)) {
    keep(jump.getDest()->getArguments(), get(jump.getDestOperands()), depth);
    return numberOf(jump.getDest());
  }
  Value selector = get(terminator->getOperand(0));
  Value next = numberOf(terminator->getSuccessor(0));
  if (auto branch = dyn_cast<cf::CondBranchOp>(terminator))
    return arith::SelectOp::create(b, loc, selector, next,
                                   numberOf(branch.getFalseDest()));
  auto choice = cast<cf::SwitchOp>(terminator);
  for (auto [number, block] : llvm::enumerate(choice.getCaseDestinations())) {
    Value label = arith::ConstantOp::create(
        b, loc, choice.getCaseValuesAttr().getValues<IntegerAttr>()[number]);
    Value matches = arith::CmpIOp::create(b, loc, arith::CmpIPredicate::eq,
                                          selector, label);
    next = arith::SelectOp::create(b, loc, matches, numberOf(block), next);
  }
  return next;
}

SmallVector<Value> Frame::run(Block &block) {
  Operation *call = cycle.calls.lookup(&block);
  for (Operation &op : block) {
    if (!call && &op == &block.back())
      break;
    if (Member *callee = cycle.getCallee(&op)) {
      copies.map(op.getResults(), getResults(*callee));
    } else {
      get(getUsedValues(&op).getArrayRef());
      b.clone(op, copies);
    }
    keep(op.getResults(), get(op.getResults()), depth);
  }
  if (call)
    return enter(*cycle.getCallee(call), get(call->getOperands()),
                 cycle.blocks.lookup(call->getBlock()));
  auto exit = dyn_cast<func::ReturnOp>(block.back());
  if (!exit)
    return goTo(chooseSuccessor(&block.back()), depth);
  const Member &member = cycle.members[exit.getParentOp().getSymNameAttr()];
  for (auto [slot, value] :
       llvm::zip_equal(member.results, get(exit.getOperands())))
    store(slot, depth, value);
  Value next = load(cycle.returnBlock, depth);
  return goTo(next, getDepth(-1));
}

static Value createStack(OpBuilder &builder, Location loc, Type entry) {
  OpFoldResult depth =
      arith::ConstantIndexOp::create(builder, loc, 0).getResult();
  return createTape(builder, loc,
                    prepend(depth, getSmallestSizes(builder, loc, entry)),
                    getElementTypeOrSelf(entry));
}

LogicalResult tad::convertRecursionToLoop(func::CallOp call,
                                          RewriterBase &rewriter) {
  Cycle cycle;
  if (failed(cycle.build(call, rewriter)))
    return failure();
  Location loc = call.getLoc();
  Member &callee = *cycle.getCallee(call);
  SmallVector<Value> stacks =
      llvm::map_to_vector(cycle.carried, [&](Slot slot) {
        return slot.isShared ? createUndefined(rewriter, loc, slot.type)
                             : createStack(rewriter, loc, slot.type);
      });
  // A shared slot starts as its operand. Set from inside the loop, it would be
  // a copy, which a loop round the call would pay for on each trip.
  SmallVector<Value> operands = cycle.firstOperands;
  for (auto [argument, operand] :
       llvm::zip_equal(callee.copy->getArguments(), operands))
    if (Slot slot = cycle.slots.lookup(argument); slot.isShared)
      stacks[slot.position] = std::exchange(operand, nullptr);
  // The caller stands at the depth -1, and its call is the first trip. Before
  // the loop, CSE could give one stack to two users, which would then add up
  // cotangents of different sizes.
  Value outside = arith::ConstantIndexOp::create(rewriter, loc, -1);
  Value always = createScalar(rewriter, loc, rewriter.getI1Type(), 1);
  scf::WhileOp loop = createPlainWhile(
      rewriter, loc,
      prepend(always, prepend(outside, prepend(outside, stacks))));

  rewriter.setInsertionPointToEnd(loop.getAfterBody());
  ValueRange state = loop.getAfterArguments().drop_front();
  auto cases = llvm::to_vector(llvm::seq<int64_t>(std::ssize(cycle.blocks)));
  auto dispatch = scf::IndexSwitchOp::create(rewriter, loc, state.getTypes(),
                                             state[0], cases, cases.size());
  Value isInside = arith::CmpIOp::create(
      rewriter, loc, arith::CmpIPredicate::ne, dispatch.getResult(1), outside);
  scf::YieldOp::create(
      rewriter, loc,
      prepend(isInside, SmallVector<Value>(dispatch.getResults())));
  auto startCase = [&](Region &region) {
    rewriter.createBlock(&region);
    return Frame(cycle, rewriter, loc, state[1], state.drop_front(2));
  };
  scf::YieldOp::create(rewriter, loc,
                       startCase(dispatch.getDefaultRegion())
                           .enter(callee, operands, /*next=*/-1));
  for (auto [region, block] :
       llvm::zip_equal(dispatch.getCaseRegions(), cycle.blocks.keys()))
    scf::YieldOp::create(rewriter, loc, startCase(region).run(*block));

  rewriter.setInsertionPoint(call);
  SmallVector<Value> results =
      Frame(cycle, rewriter, loc, outside, loop.getResults().drop_front(3))
          .getResults(callee);
  for (const Arena &arena : llvm::reverse(cycle.arenas))
    arena.leaveCycle(rewriter, *callee.copy, results);
  rewriter.replaceOp(call, results);
  return success();
}
