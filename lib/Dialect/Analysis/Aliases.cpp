#include "Aliases.h"
#include "Dialect/IR/Compatibility.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::tad;

static bool calls(Operation *op, Operation *function) {
  auto call = dyn_cast<func::CallOp>(op);
  return call && call.getCallee() == SymbolTable::getSymbolName(function);
}

Aliases::Aliases(Operation *function, MemoryAccesses &accesses,
                 ArrayRef<Operation *> callees) {
  SmallVector<MemoryPlace> escaped;
  function->walk([&](Operation *op) {
    // Skip the call of the function that asked. Its own analysis knows more
    // exactly what it does with its arguments.
    if (op == function || joinAlongControlFlow(op) ||
        (!callees.empty() && calls(op, callees.back())))
      return;
    MemoryAccess access = accesses.get(op);
    if (access.joins)
      for (MemoryPlace place : access.places)
        classes.unionSets(access.places.front(), place);
    if (access.exposes)
      llvm::append_range(escaped, access.places);
    llvm::append_range(escaped, accesses.getPlacesOfCallbacks(op));
  });
  joinAsCallersDo(function, accesses, callees);
  for (MemoryPlace place : escaped)
    exposed.insert(getClass(place));
}

/// If `op` is control flow, joins each handle that it forwards with only the
/// values that receive it, and returns true.
bool Aliases::joinAlongControlFlow(Operation *op) {
  auto join = [&](Value a, Value b) {
    if (isHandle(a.getType()))
      classes.unionSets(a.getAsOpaquePointer(), b.getAsOpaquePointer());
  };
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
    RegionBranchSuccessorMapping mapping = compat::getForwardedOperands(branch);
    for (auto &[operand, inputs] : mapping)
      for (Value input : inputs)
        join(operand->get(), input);
    return true;
  }
  if (auto jump = dyn_cast<BranchOpInterface>(op)) {
    for (OpOperand &operand : op->getOpOperands())
      if (std::optional<BlockArgument> argument =
              jump.getSuccessorBlockArgument(operand.getOperandNumber()))
        join(operand.get(), *argument);
    return true;
  }
  return op->hasTrait<OpTrait::IsTerminator>() && op->getNumSuccessors() == 0;
}

/// Joins the arguments of `root` that some caller passes aliases for.
void Aliases::joinAsCallersDo(Operation *root, MemoryAccesses &accesses,
                              ArrayRef<Operation *> callees) {
  // The chains of callers may be exponentially many.
  constexpr size_t kLongestChain = 4;
  auto function = dyn_cast<func::FuncOp>(root);
  if (!function || !root->getBlock() || callees.size() >= kLongestChain ||
      llvm::none_of(function.getArgumentTypes(), isHandle))
    return;
  SmallVector<Operation *> chain(callees);
  chain.push_back(root);
  for (auto caller : root->getBlock()->getOps<func::FuncOp>()) {
    SmallVector<Operation *> sites;
    caller.walk([&](Operation *op) {
      if (calls(op, root))
        sites.push_back(op);
    });
    if (sites.empty())
      continue;
    Aliases outer(caller, accesses, chain);
    for (Operation *site : sites)
      joinArguments(function.getArguments(), site->getOperands(), outer,
                    accesses);
  }
}

/// Joins each argument to the globals and other arguments that its operand may
/// be in `caller`.
void Aliases::joinArguments(ValueRange arguments, ValueRange operands,
                            Aliases &caller, const MemoryAccesses &accesses) {
  DenseMap<MemoryPlace, MemoryPlace> firstArguments;
  for (auto [argument, operand] : llvm::zip_equal(arguments, operands)) {
    if (!isHandle(argument.getType()))
      continue;
    MemoryPlace own = argument.getAsOpaquePointer();
    MemoryPlace passed = caller.getClass(operand.getAsOpaquePointer());
    classes.unionSets(own,
                      firstArguments.try_emplace(passed, own).first->second);
    for (MemoryPlace alias : caller.classes.members(passed))
      if (accesses.isGlobal(alias))
        classes.unionSets(own, alias);
  }
}
