// Decides where each value is kept that outlives its block.
//
// Most take an entry of a stack at each depth. But a tensor that the calls hand
// down and back up, as they do the contents of a buffer, would be copied at
// each step. If only one version of it is ever needed, all depths share one
// slot, and the loop updates that in place.

#include "Cycle.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::recursion;

/// Constants are, and the views and sizes of what never changes.
bool Cycle::isRemade(Value value) const {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<tensor::ExtractSliceOp, tensor::CastOp, tensor::DimOp,
                      arith::IndexCastOp>(op))
    return invariants.lookup(op->getOperand(0)) || isRemade(op->getOperand(0));
  return op && op->getNumOperands() == 0 && op->getNumRegions() == 0 &&
         isPure(op);
}

/// The values that `block` gets from slots.
SetVector<Value> Cycle::getLoadedValues(Block &block) {
  SetVector<Value> used, loaded;
  for (Operation &op : block)
    if (!getCallee(&op))
      used.insert_range(getUsedValues(&op));
  if (Operation *call = calls.lookup(&block))
    used.insert_range(call->getOperands());
  for (size_t next = 0; next < used.size(); ++next) {
    Value value = used[next];
    if (isa<OpResult>(value) && value.getParentBlock() == &block)
      continue;
    if (isRemade(value))
      used.insert_range(value.getDefiningOp()->getOperands());
    else if (!invariants.lookup(value))
      loaded.insert(value);
  }
  return loaded;
}

/// The values that are loaded after each block, in the same call.
Cycle::ValuesByBlock Cycle::findLiveOut() {
  DenseMap<Block *, SmallVector<Block *>> predecessors;
  for (Block *block : blocks.keys()) {
    if (Operation *call = calls.lookup(block))
      predecessors[call->getBlock()].push_back(block);
    else
      for (Block *next : block->back().getSuccessors())
        predecessors[next].push_back(block);
  }
  ValuesByBlock live;
  SmallVector<std::pair<Block *, Value>> pending;
  for (Block *block : blocks.keys())
    for (Value value : getLoadedValues(*block))
      pending.emplace_back(block, value);
  while (!pending.empty()) {
    auto [block, value] = pending.pop_back_val();
    if (value.getParentBlock() != block)
      for (Block *before : predecessors[block])
        if (live[before].insert(value))
          pending.emplace_back(before, value);
  }
  return live;
}

/// What `block` gives to a callee, to its caller or to the next block.
SmallVector<OpOperand *> Cycle::getPassedOperands(Block &block) {
  Operation *call = calls.lookup(&block);
  Operation *exit = call ? call : &block.back();
  if (!isa<func::CallOp, func::ReturnOp, cf::BranchOp>(exit))
    return {};
  return llvm::filter_to_vector(
      llvm::make_pointer_range(exit->getOpOperands()), [&](OpOperand *use) {
        return !call || !invariants.lookup(getCallee(call)->copy->getArgument(
                            use->getOperandNumber()));
      });
}

Slot Cycle::addSlot(Type type, bool isShared) {
  Slot slot = {type, unsigned(carried.size()), isShared};
  carried.push_back(slot);
  if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && !isShared)
    for (size_t size = 0; size < tensor.getNumDynamicDims(); ++size)
      addSlot(IndexType::get(type.getContext()));
  return slot;
}

/// A group needs a stack if a block leaves two of its members for later, or one
/// for after a call.
DenseSet<Value> Cycle::findStackedGroups(Versions &versions) {
  ValuesByBlock liveOut = findLiveOut();
  DenseSet<Value> stacked;
  for (Block *block : blocks.keys()) {
    DenseSet<Value> held;
    auto hold = [&](Value group) {
      if (!held.insert(group).second)
        stacked.insert(group);
    };
    for (Value value : liveOut[block])
      hold(versions.getGroup(value));
    if (calls.contains(block))
      stacked.insert_range(held);
    for (OpOperand *use : getPassedOperands(*block))
      if (Value group = versions.getGroup(*use))
        hold(group);
  }
  return stacked;
}

/// A tensor that is passed down unchanged, and updated on the way back, would
/// be copied at the bottom if it stayed outside the loop.
void Cycle::shareUpdatedInvariants(Versions &versions) {
  DenseMap<Value, Value> all = invariants;
  for (Value argument : all.keys())
    if (versions.isUpdated(argument))
      invariants.erase(argument);
  DenseSet<Value> stacked = findStackedGroups(versions);
  for (auto [argument, outside] : all)
    if (stacked.contains(versions.getGroup(argument)))
      invariants[argument] = outside;
}

LogicalResult Cycle::assignSlots(func::CallOp first) {
  Versions versions(getFunctions());
  shareUpdatedInvariants(versions);
  DenseSet<Value> stacked = findStackedGroups(versions);
  DenseMap<Value, Slot> shared;
  auto assign = [&](Slot &slot, Type type, Value group,
                    Location loc) -> LogicalResult {
    if (!fitsOnTape(type)) {
      InFlightDiagnostic error =
          first.emitOpError("calls the recursive function @")
          << first.getCallee()
          << ", in which reverse mode can keep only scalars "
          << "and tensors for each call";
      error.attachNote(loc) << "a value of type " << type << " is needed here";
      return error;
    }
    if (!isa<RankedTensorType>(type) || !group || stacked.contains(group))
      slot = addSlot(type);
    else if (shared.contains(group))
      slot = shared[group];
    else
      slot = shared[group] = addSlot(type, /*isShared=*/true);
    return success();
  };
  returnBlock = addSlot(IndexType::get(first.getContext()));
  for (Member &member : llvm::make_second_range(members)) {
    auto exits = member.copy->getOps<func::ReturnOp>();
    for (auto [number, type] : llvm::enumerate(member.copy->getResultTypes())) {
      Value group =
          exits.empty()
              ? Value()
              : versions.getGroup((*exits.begin())->getOpOperand(number));
      if (failed(assign(member.results.emplace_back(), type, group,
                        member.copy->getLoc())))
        return failure();
    }
  }
  for (Block *block : blocks.keys())
    for (Value value : getLoadedValues(*block))
      if (!slots.contains(value) &&
          failed(assign(slots[value], value.getType(), versions.getGroup(value),
                        value.getLoc())))
        return failure();
  return success();
}
