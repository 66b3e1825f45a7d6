// Checks the sizes of a function's arguments before differentiation, which may
// drop the ops at which they disagree. The gradient by %x of
//
//   %sum = arith.addf %x, %y : tensor<?xf32>
//
// does not use %y, so it would accept a %y of any size. This puts
//
//   cf.assert (dim(%y, 0) == dim(%x, 0))
//
// before the op. It checks only sizes that are known on entry to the function,
// since to ask for any other would keep a computation alive.

#include "CheckBuilder.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CHECKARGUMENTSPASS
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Lowering/BackEndPasses.h.inc"

namespace {
class ArgumentChecker : public CheckBuilder {
public:
  using CheckBuilder::CheckBuilder;
  /// Checks the ops that run whenever `block` does.
  void check(Block &block);

private:
  /// `size` as a constant, an argument or a size of an argument, if it is one.
  std::optional<SymbolicExpr> findSizeOnEntry(SymbolicExpr size);
  /// The size of a result of `call`, if the callee takes it from an argument.
  std::optional<SymbolicExpr> findSizeOfCall(func::CallOp call, Variable size);

  SymbolTableCollection symbols;
  /// The results of `findSizeOnEntry`. An entry is empty while it is being
  /// computed, which ends a recursion of calls.
  DenseMap<Variable, std::optional<SymbolicExpr>> sizesOnEntry;
  unsigned callDepth = 0;
};
} // namespace

std::optional<SymbolicExpr> ArgumentChecker::findSizeOfCall(func::CallOp call,
                                                            Variable size) {
  constexpr unsigned kMaxCallDepth = 64;
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (!callee || !callee.getBody().hasOneBlock() || callDepth > kMaxCallDepth ||
      !isa<func::ReturnOp>(callee.front().back()))
    return std::nullopt;
  Value returned = callee.front().back().getOperand(
      cast<OpResult>(size.value).getResultNumber());
  llvm::SaveAndRestore deeper(callDepth, callDepth + 1);
  std::optional<SymbolicExpr> inCallee =
      findSizeOnEntry(SymbolicExpr::getSize(returned, size.dim));
  if (!inCallee)
    return std::nullopt;
  return inCallee->substitute([&](Variable argument) {
    Value operand =
        call.getOperand(cast<BlockArgument>(argument.value).getArgNumber());
    return argument.isSize() ? SymbolicExpr::getSize(operand, argument.dim)
                             : SymbolicExpr::get(operand);
  });
}

std::optional<SymbolicExpr>
ArgumentChecker::findSizeOnEntry(SymbolicExpr size) {
  // The results of calls and gradients that have this size.
  SmallVector<Variable> visited;
  std::optional<SymbolicExpr> found = size;
  while (found) {
    found = tracer.trace(*found);
    std::optional<Variable> variable = found->getVariable();
    if (found->isConstant() ||
        (variable && isa<BlockArgument>(variable->value)))
      break;
    found.reset();
    if (!variable || !variable->isSize())
      break;
    if (auto [cached, isNew] = sizesOnEntry.try_emplace(*variable); !isNew) {
      found = cached->second;
      break;
    }
    visited.push_back(*variable);
    auto result = cast<OpResult>(variable->value);
    if (auto backward = dyn_cast<BackwardOp>(result.getOwner()))
      found = SymbolicExpr::getSize(backward.getWrt()[result.getResultNumber()],
                                    variable->dim);
    else if (auto call = dyn_cast<func::CallOp>(result.getOwner()))
      found = findSizeOfCall(call, *variable);
  }
  for (Variable variable : visited)
    sizesOnEntry[variable] = found;
  return found;
}

void ArgumentChecker::check(Block &block) {
  auto sizeOnEntry = [&](Value tensor, int64_t dim) {
    auto size = findSizeOnEntry(SymbolicExpr::getSize(tensor, dim));
    return size ? index(tracer.materialize(b, b.getLoc(), *size)) : Value();
  };
  for (Operation &op : block) {
    if (isa<CheckpointOp>(op))
      check(op.getRegion(0).front());
    if (llvm::none_of(op.getOperandTypes(), hasDynamicShape))
      continue;
    startChecking(&op);
    if (auto cast = dyn_cast<tensor::CastOp>(op)) {
      requireCastFits(cast, sizeOnEntry);
    } else if (isa<linalg::LinalgOp>(op) ||
               op.hasTrait<OpTrait::Elementwise>()) {
      SmallVector<IndexedDim, 8> dims = getIndexedDims(&op);
      llvm::erase_if(dims, [&](IndexedDim dim) {
        return !isa<RankedTensorType>(dim.getTensor().getType()) ||
               !findSizeOnEntry(dim.getSize());
      });
      requireLoopSizesAgree(dims, sizeOnEntry, /*trustsProducers=*/false);
    }
  }
}

namespace {
struct CheckArguments : impl::CheckArgumentsPassBase<CheckArguments> {
  void runOnOperation() override {
    // Without a derivative, `--tad-insert-checks` sees every op.
    WalkResult search = getOperation().walk([](Operation *op) {
      return WalkResult(failure(isa<WatchOp, MakeDualOp>(op)));
    });
    if (!search.wasInterrupted())
      return markAllAnalysesPreserved();
    ArgumentChecker checker(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        checker.check(function.front());
    checker.eraseUnused();
  }
};
} // namespace

} // namespace mlir::tad
