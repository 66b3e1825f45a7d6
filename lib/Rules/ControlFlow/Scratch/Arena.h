// Keeps all the tensors of a group of versions in one that grows, as memory
// keeps a stack of arrays. Each becomes a *handle*, with its first row and its
// sizes:
//
//   %t = tensor.empty(%n)
//   %u = tensor.insert %x into %t[%i]
//   call @f(%u)
//
// becomes
//
//   %a = reserve %arena[%top + %n]
//   %b = tensor.insert %x into %a[%top + %i]
//   call @f([%top, %n], %b, %top + %n)
//
// So a derivative neither copies nor zeroes one that is used only in part.

#ifndef TENSORAD_LIB_RULES_CONTROLFLOW_SCRATCH_ARENA_H
#define TENSORAD_LIB_RULES_CONTROLFLOW_SCRATCH_ARENA_H

#include "Dialect/Analysis/Versions.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Whether `tensor`, which is in scope at `op`, may be used once that has run.
bool isUsedAfter(Value tensor, Operation *op);

class Arena {
public:
  struct State {
    Value contents;
    /// The first row that is free.
    Value top;
  };

  /// `versions` are those of one loop, or of the functions of a `cycle`.
  Arena(Versions &versions, Value group, ArrayRef<func::FuncOp> cycle = {});

  /// Whether each update may overwrite the version before it, and all stand in
  /// loops and branches that can carry the arena.
  bool isPossible();

  /// Whether a tensor of the group is made in the loop or the cycle.
  bool hasLocals() const {
    return llvm::any_of(consumers,
                        [&](OpOperand *use) { return !isHandle(use->get()); });
  }

  /// Moves a group that lies inside `loop`.
  void moveLoop(RewriterBase &rewriter, Operation *loop);

  /// Each function then also takes and returns a state.
  void moveCycle(RewriterBase &rewriter);
  /// Changes the operands of a call of `callee` from outside the cycle.
  void enterCycle(OpBuilder &builder, func::FuncOp callee,
                  SmallVector<Value> &operands);
  /// Turns the results of that call back into those that it had.
  void leaveCycle(OpBuilder &builder, func::FuncOp callee,
                  SmallVector<Value> &results) const;

private:
  func::FuncOp getCallee(Operation *op) const;
  bool isOnlyRead(Value tensor, DenseSet<Value> &seen);
  bool needsState(Operation *op);
  bool isHandle(Value value) const { return handles.contains(value); }
  SmallVector<Type> getTypes(ValueRange values) const;

  State create(OpBuilder &builder, Location loc) const;
  State addArguments(Block &block, Location loc) const;
  Value allocate(OpBuilder &builder, Value tensor, State &state);
  Value read(OpBuilder &builder, Value handle, Value contents) const;
  void moveUpdate(RewriterBase &rewriter, OpOperand &updated, State &state);
  void moveRegions(RewriterBase &rewriter, Operation *op, State &state);
  void allocateTarget(OpBuilder &builder, Operation *op, State &state);
  void moveOp(RewriterBase &rewriter, Operation *op, State &state);
  void moveBlock(RewriterBase &rewriter, Block &block, State state);

  SmallVector<func::FuncOp> cycle;
  RankedTensorType type, arenaType, handleType;
  /// The members that an update or a hand-over gives. They become handles. Any
  /// other gets rows of its own each time that it is updated or handed on.
  DenseSet<Value> handles;
  /// The uses that update a member or hand it on.
  DenseSet<OpOperand *> consumers;
  /// The results of the cycle's functions that are handles.
  DenseSet<std::pair<Operation *, unsigned>> handleResults;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_RULES_CONTROLFLOW_SCRATCH_ARENA_H
