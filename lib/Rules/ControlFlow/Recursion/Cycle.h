// The functions of a recursion, cut into blocks at their calls of each other,
// and where each value is kept from one block to the next.

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_RECURSION_CYCLE_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_RECURSION_CYCLE_H

#include "Rules/ControlFlow/Scratch/Arena.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tad::recursion {

/// Where a value is kept, among those that the loop carries.
struct Slot {
  Type type;
  /// That of a stack for it, after which there is one for each dynamic size.
  unsigned position = 0;
  /// Whether all depths share it. The loop then carries the value itself.
  bool isShared = false;
};

/// A copy of a function of the cycle, and the slots of what it returns.
struct Member {
  OwningOpRef<func::FuncOp> copy;
  SmallVector<Slot> results;
};

class Cycle {
public:
  /// May add ops before `first`, which is the call from outside.
  LogicalResult build(func::CallOp first, OpBuilder &builder);

  /// The member that `op` calls, or null.
  Member *getCallee(Operation *op);
  /// Whether each block that uses `value` makes it again.
  bool isRemade(Value value) const;

  llvm::MapVector<StringAttr, Member> members;
  /// What the first call passes to its member.
  SmallVector<Value> firstOperands;
  /// Each has added a state to the members' arguments and results.
  std::vector<Arena> arenas;
  /// Each block, with its number.
  llvm::MapVector<Block *, int64_t> blocks;
  /// The call that a block ends with. It stands first in the next block, where
  /// its results arrive.
  llvm::MapVector<Block *, Operation *> calls;
  /// The arguments that are one operand of the first call at every depth.
  DenseMap<Value, Value> invariants;
  DenseMap<Value, Slot> slots;
  /// The block at which each call goes on once it has returned.
  Slot returnBlock;
  /// A slot for each value that the loop carries.
  SmallVector<Slot> carried;

private:
  using ValuesByBlock = DenseMap<Block *, SetVector<Value>>;

  // Cycle.cpp
  SmallVector<func::FuncOp> getFunctions();
  bool holdsCall(Operation *op);
  LogicalResult lowerToBlocks(func::FuncOp function);
  LogicalResult cutAtCalls(func::FuncOp function);

  // Locals.cpp
  bool isHeldAcrossCall(Value tensor);
  bool addArena(Member &first, OpBuilder &builder);

  // Arguments.cpp
  DenseMap<Value, Value> findInvariants(Member &first,
                                        function_ref<Value(Value)> getSource);
  void passSlicesByPosition(Member &first, OpBuilder &builder);

  // Slots.cpp
  SetVector<Value> getLoadedValues(Block &block);
  ValuesByBlock findLiveOut();
  SmallVector<OpOperand *> getPassedOperands(Block &block);
  DenseSet<Value> findStackedGroups(Versions &versions);
  void shareUpdatedInvariants(Versions &versions);
  LogicalResult assignSlots(func::CallOp first);
  Slot addSlot(Type type, bool isShared = false);
};

} // namespace mlir::tad::recursion

#endif // TENSORAD_LIB_RULES_CONTROLFLOW_RECURSION_CYCLE_H
