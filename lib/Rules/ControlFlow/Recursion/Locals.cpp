// Finds the large arrays that each call makes for itself, updates in part, and
// still needs after calling deeper. A stack would get a copy of one each time
// that it changes, so they go to an arena.

#include "Cycle.h"
#include "Dialect/Analysis/Walk.h"
#include "tensorad/Levels/SplitEngine.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::recursion;

bool Cycle::isHeldAcrossCall(Value tensor) {
  Block *home = tensor.getParentBlock();
  Operation *source = tensor.getDefiningOp();
  return llvm::any_of(llvm::make_range(source ? std::next(source->getIterator())
                                              : home->begin(),
                                       home->end()),
                      [&](Operation &later) {
                        return anyNested(&later, [&](Operation *op) {
                          return getCallee(op) && isUsedAfter(tensor, op);
                        });
                      });
}

bool Cycle::addArena(Member &first, OpBuilder &builder) {
  SmallVector<func::FuncOp> functions = getFunctions();
  Versions versions(functions);
  SetVector<Value> groups;
  for (func::FuncOp function : functions)
    function.walk([&](Operation *op) {
      if (isa<tensor::InsertOp, tensor::InsertSliceOp>(op) &&
          SplitEngine::isLarge(op->getResult(0)))
        groups.insert(versions.getGroup(op->getResult(0)));
    });
  for (Value group : groups) {
    Arena arena(versions, group, functions);
    if (llvm::none_of(versions.getMembers(group),
                      [&](Value member) { return isHeldAcrossCall(member); }) ||
        !arena.hasLocals() || !arena.isPossible())
      continue;
    IRRewriter rewriter(builder.getContext());
    arena.moveCycle(rewriter);
    arena.enterCycle(builder, *first.copy, firstOperands);
    arenas.push_back(std::move(arena));
    return true;
  }
  return false;
}
