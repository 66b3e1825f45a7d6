#include "Recursion.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/Workarounds/ControlFlow.h"
#include "Loops.h"
#include "NestTapes.h"
#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Levels/RemoveLevels.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// Where a value is kept: a stack for it, then one for each dynamic size.
struct Slot {
  Type type;
  unsigned firstStack = 0;
};

/// A copy of a function of the cycle, and the slots of what it returns.
struct Member {
  OwningOpRef<func::FuncOp> copy;
  SmallVector<Slot> results;
};

/// The functions that call each other, cut into blocks at those calls.
class Cycle {
public:
  LogicalResult build(func::CallOp first);

  /// The member that `op` calls, or null.
  Member *getCallee(Operation *op);

  llvm::MapVector<StringAttr, Member> members;
  /// Each block, with its number.
  llvm::MapVector<Block *, int64_t> blocks;
  /// The call that a block ends with. It stands first in the next block, where
  /// its results arrive.
  DenseMap<Block *, Operation *> calls;
  /// The arguments that are one operand of the first call at every depth.
  DenseMap<Value, Value> invariants;
  DenseMap<Value, Slot> slots;
  /// The block at which each call goes on once it has returned.
  Slot returnBlock;
  /// The type of the entries of each stack.
  SmallVector<Type> stackTypes;

private:
  bool holdsCall(Operation *op);
  LogicalResult lowerToBlocks(func::FuncOp function);
  LogicalResult cutAtCalls(func::FuncOp function);
  void findInvariants(func::CallOp first);
  LogicalResult assignSlots(func::CallOp first);
  Slot addSlot(Type type);
};

/// Builds what one block does to the stacks.
class Frame {
public:
  Frame(Cycle &cycle, OpBuilder &builder, Location loc, Value depth,
        ValueRange stacks)
      : stacks(stacks), cycle(cycle), b(builder), loc(loc), depth(depth) {}

  /// Returns the next block and the next depth, followed by the stacks.
  SmallVector<Value> run(Block &block);
  /// Starts `callee` one deeper, to return to the block numbered `next`.
  SmallVector<Value> enter(Member &callee, ValueRange arguments, int64_t next);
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
  void keep(ValueRange originals, ValueRange values, Value at);
  Value chooseSuccessor(Operation *terminator);
  SmallVector<Value> goTo(Value block, Value at) {
    return prepend(block, prepend(at, stacks));
  }

  SmallVector<Value> stacks;
  Cycle &cycle;
  OpBuilder &b;
  Location loc;
  Value depth;
  IRMapping copies;
};
} // namespace

//===----------------------------------------------------------------------===//
// Cutting the functions into blocks
//===----------------------------------------------------------------------===//

Member *Cycle::getCallee(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  auto *found =
      call ? members.find(call.getCalleeAttr().getAttr()) : members.end();
  return found == members.end() ? nullptr : &found->second;
}

bool Cycle::holdsCall(Operation *op) {
  return op->getNumRegions() && anyNested(op, [&](Operation *nested) {
           return getCallee(nested) != nullptr;
         });
}

/// Lowers to `cf` the loops and branches that hold a recursive call.
LogicalResult Cycle::lowerToBlocks(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  WalkResult prepared = function.walk([&](Operation *op) -> WalkResult {
    if (!holdsCall(op))
      return success();
    rewriter.setInsertionPoint(op);
    if (isa<scf::ForallOp, scf::ParallelOp, affine::AffineForOp,
            affine::AffineIfOp, affine::AffineParallelOp>(op))
      return failed(decomposeLoop(rewriter, op)) ? emitMissingRule(op)
                                                 : success();
    if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
      workarounds::renumberSwitchCases(rewriter, choice);
    // Its counter then cannot wrap.
    if (auto loop = dyn_cast<scf::ForOp>(op))
      countTrips(loop);
    if (auto checkpoint = dyn_cast<CheckpointOp>(op)) {
      rewriter.replaceOp(op, inlineBlock(rewriter, *checkpoint.getBody(), {}));
    }
    return success();
  });
  if (prepared.wasInterrupted())
    return failure();
  RewritePatternSet patterns(function.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  ConversionTarget target(*function.getContext());
  target.markUnknownOpDynamicallyLegal([&](Operation *op) {
    return !isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
                scf::ExecuteRegionOp>(op) ||
           !isa<func::FuncOp>(op->getParentOp()) || !holdsCall(op);
  });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.allowPatternRollback = false;
  // Each round lowers the outermost ops.
  FrozenRewritePatternSet frozen(std::move(patterns));
  while (llvm::any_of(function.getOps(),
                      [&](Operation &op) { return target.isIllegal(&op); }))
    if (failed(applyPartialConversion(function, target, frozen, config)))
      return failure();
  return success();
}

/// Also gives a block of its own to each edge of a choice that has operands.
LogicalResult Cycle::cutAtCalls(func::FuncOp function) {
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(function.getOps()))) {
    if (holdsCall(op) ||
        (op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<func::ReturnOp, cf::BranchOp, cf::CondBranchOp, cf::SwitchOp>(
             op)))
      return op->emitOpError("stands in a recursion, where reverse mode can "
                             "pass only through loops and branches");
    if (getCallee(op)) {
      Block *block = op->getBlock();
      block->splitBlock(op);
      calls[block] = op;
    }
    for (unsigned edge = 0;
         op->getNumSuccessors() > 1 && edge < op->getNumSuccessors(); ++edge) {
      SuccessorOperands passed =
          cast<BranchOpInterface>(op).getSuccessorOperands(edge);
      if (passed.empty())
        continue;
      OpBuilder builder(op);
      Block *own = builder.createBlock(&function.getBody(), function.end());
      cf::BranchOp::create(builder, op->getLoc(), op->getSuccessor(edge),
                           passed.getForwardedOperands());
      passed.erase(0, passed.size());
      op->setSuccessor(own, edge);
    }
  }
  for (Block &block : function)
    blocks.insert({&block, int64_t(blocks.size())});
  return success();
}

/// Propagates the operands of `first` through the calls. An argument that gets
/// two values is mapped to null on the way.
void Cycle::findInvariants(func::CallOp first) {
  auto meet = [&](Value argument, Value value) {
    auto [entry, isNew] = invariants.try_emplace(argument, value);
    bool differs = entry->second && entry->second != value;
    if (differs)
      entry->second = {};
    return isNew || differs;
  };
  for (auto [argument, operand] :
       llvm::zip(getCallee(first)->copy->getArguments(), first.getOperands()))
    meet(argument, operand);
  for (bool changed = true; std::exchange(changed, false);) {
    for (Operation *call : llvm::make_second_range(calls)) {
      for (auto [argument, operand] : llvm::zip(
               getCallee(call)->copy->getArguments(), call->getOperands())) {
        bool isPassedOn = isa<BlockArgument>(operand) &&
                          operand.getParentBlock()->isEntryBlock();
        if (!isPassedOn || invariants.contains(operand))
          changed |= meet(argument, invariants.lookup(operand));
      }
    }
  }
}

Slot Cycle::addSlot(Type type) {
  Slot slot = {type, unsigned(stackTypes.size())};
  stackTypes.push_back(type);
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    stackTypes.append(tensor.getNumDynamicDims(),
                      IndexType::get(type.getContext()));
  return slot;
}

/// Whether each block that uses `value` can make it again.
static bool isConstantLike(Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->getNumOperands() == 0 && op->getNumRegions() == 0 &&
         isPure(op);
}

LogicalResult Cycle::assignSlots(func::CallOp first) {
  auto check = [&](Type type, Location loc) -> LogicalResult {
    if (fitsOnTape(type))
      return success();
    InFlightDiagnostic error =
        first.emitOpError("calls the recursive function @")
        << first.getCallee() << ", in which reverse mode can keep only scalars "
        << "and tensors for each call";
    error.attachNote(loc) << "a value of type " << type << " is needed here";
    return error;
  };
  returnBlock = addSlot(IndexType::get(first.getContext()));
  for (Member &member : llvm::make_second_range(members)) {
    for (Type type : member.copy->getResultTypes()) {
      if (failed(check(type, member.copy->getLoc())))
        return failure();
      member.results.push_back(addSlot(type));
    }
  }
  for (Block *block : blocks.keys()) {
    SetVector<Value> used;
    for (Operation &op : *block)
      if (!getCallee(&op))
        used.insert_range(getUsedValues(&op));
    if (Operation *call = calls.lookup(block))
      used.insert_range(call->getOperands());
    for (Value value : used) {
      if ((isa<OpResult>(value) && value.getParentBlock() == block) ||
          invariants.lookup(value) || isConstantLike(value) ||
          slots.contains(value))
        continue;
      if (failed(check(value.getType(), value.getLoc())))
        return failure();
      slots[value] = addSlot(value.getType());
    }
  }
  return success();
}

LogicalResult Cycle::build(func::CallOp first) {
  auto callsFirst = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return call && call.getCallee() == first.getCallee();
  };
  SetVector<func::FuncOp> functions;
  anyReachableOp(first, [&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op);
        function && anyReachableOp(function, callsFirst))
      functions.insert(function);
    return false;
  });
  for (func::FuncOp function : functions) {
    if (failed(checkInlinable(first, function)))
      return failure();
    members[function.getSymNameAttr()].copy = function.clone();
  }
  for (Member &member : llvm::make_second_range(members))
    if (failed(lowerToBlocks(*member.copy)) || failed(cutAtCalls(*member.copy)))
      return failure();
  findInvariants(first);
  return assignSlots(first);
}

//===----------------------------------------------------------------------===//
// Running a block
//===----------------------------------------------------------------------===//

Value Frame::load(Slot slot, Value at) {
  SmallVector<OpFoldResult> sizes;
  if (auto tensor = dyn_cast<RankedTensorType>(slot.type)) {
    SmallVector<Value> dynamic;
    for (Value stack : ArrayRef(stacks).slice(slot.firstStack + 1,
                                              tensor.getNumDynamicDims()))
      dynamic.push_back(tensor::ExtractOp::create(b, loc, stack, at));
    sizes = getMixedValues(tensor.getShape(), dynamic, b);
    if (llvm::is_contained(tensor.getShape(), 0))
      return createEmpty(b, loc, sizes, tensor.getElementType());
  }
  return createEntryRead(b, loc, stacks[slot.firstStack], at, slot.type, sizes);
}

// An entry is written many times, so a record only makes room for it.
void Frame::store(Slot slot, Value at, Value value) {
  SmallVector<Value> parts = prepend(value, SmallVector<Value>());
  llvm::append_range(parts, getDynamicSizes(b, loc, value));
  for (auto [stack, part] :
       llvm::zip(MutableArrayRef(stacks).drop_front(slot.firstStack), parts)) {
    stack = reserve(b, loc, stack, at, part.getType(), getSizes(b, loc, part));
    stack = createEntryWrite(b, loc, stack, at, part);
  }
}

Value Frame::get(Value value) {
  if (Value outside = cycle.invariants.lookup(value))
    copies.map(value, outside);
  else if (!copies.contains(value) && isConstantLike(value))
    b.clone(*value.getDefiningOp(), copies);
  else if (!copies.contains(value))
    copies.map(value, load(cycle.slots.at(value), depth));
  return copies.lookup(value);
}

SmallVector<Value> Frame::get(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return get(value); });
}

/// Stores each of `values` whose original has a slot.
void Frame::keep(ValueRange originals, ValueRange values, Value at) {
  for (auto [original, value] : llvm::zip_equal(originals, values))
    if (auto slot = cycle.slots.find(original); slot != cycle.slots.end())
      store(slot->second, at, value);
}

SmallVector<Value> Frame::enter(Member &callee, ValueRange arguments,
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
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  SmallVector<OpFoldResult> sizes = {zero};
  if (auto tensor = dyn_cast<RankedTensorType>(entry))
    llvm::append_range(
        sizes,
        getMixedValues(tensor.getShape(),
                       SmallVector<Value>(tensor.getNumDynamicDims(), zero),
                       builder));
  return createTape(builder, loc, sizes, getElementTypeOrSelf(entry));
}

LogicalResult tad::convertRecursionToLoop(func::CallOp call,
                                          RewriterBase &rewriter) {
  Cycle cycle;
  if (failed(cycle.build(call)))
    return failure();
  Location loc = call.getLoc();
  Member &callee = *cycle.getCallee(call);
  SmallVector<Value> stacks =
      llvm::map_to_vector(cycle.stackTypes, [&](Type entry) {
        return createStack(rewriter, loc, entry);
      });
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
                           .enter(callee, call.getOperands(), /*next=*/-1));
  for (auto [region, block] :
       llvm::zip_equal(dispatch.getCaseRegions(), cycle.blocks.keys()))
    scf::YieldOp::create(rewriter, loc, startCase(region).run(*block));

  rewriter.setInsertionPoint(call);
  rewriter.replaceOp(call, Frame(cycle, rewriter, loc, outside,
                                 loop.getResults().drop_front(3))
                               .getResults(callee));
  return success();
}
