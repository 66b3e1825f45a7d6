// Checks of the sizes of arguments, made before differentiation drops the ops
// that ask for them.

#include "CheckBuilder.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CHECKARGUMENTSPASS
#include "tensorad/Lowering/BackEndPasses.h.inc"

namespace {
class ArgumentChecker : public CheckBuilder {
public:
  using CheckBuilder::CheckBuilder;
  /// Checks the ops that run whenever `block` does.
  void check(Block &block);

private:
  /// The size, if asking for it keeps no computation alive, and else null.
  Value findSizeOnEntry(Value tensor, int64_t dim);
  /// The query, in the callee, of the argument that has the size of a result.
  tensor::DimOp findSizeInCallee(OpResult result, int64_t dim);
  void checkOperands(Operation *op);

  SymbolTableCollection symbols;
  DenseMap<std::pair<OpOperand *, int64_t>, Value> returnedSizes;
  unsigned depth = 0;
};
} // namespace

tensor::DimOp ArgumentChecker::findSizeInCallee(OpResult result, int64_t dim) {
  constexpr unsigned kDeepestCall = 64;
  auto call = cast<func::CallOp>(result.getOwner());
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (!callee || !callee.getBody().hasOneBlock() || depth > kDeepestCall ||
      !isa<func::ReturnOp>(callee.front().back()))
    return nullptr;
  OpOperand &returned =
      callee.front().back().getOpOperand(result.getResultNumber());
  if (returnedSizes.try_emplace({&returned, dim}).second) {
    llvm::SaveAndRestore deeper(depth, depth + 1);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(returned.getOwner());
    Value length = findSizeOnEntry(returned.get(), dim);
    returnedSizes[{&returned, dim}] = length;
  }
  Value length = returnedSizes.lookup({&returned, dim});
  return length ? length.getDefiningOp<tensor::DimOp>() : nullptr;
}

Value ArgumentChecker::findSizeOnEntry(Value tensor, int64_t dim) {
  while (true) {
    Value length = size(tensor, dim);
    if (matchPattern(length, m_Constant()) || isa<BlockArgument>(length))
      return length;
    auto query = length.getDefiningOp<tensor::DimOp>();
    std::optional<int64_t> queried =
        query ? query.getConstantIndex() : std::nullopt;
    if (!queried || !isa<RankedTensorType>(query.getSource().getType()) ||
        uint64_t(*queried) >= uint64_t(query.getSource().getType().getRank()))
      return nullptr;
    auto result = dyn_cast<OpResult>(query.getSource());
    if (!result)
      return length;
    dim = *queried;
    if (auto backward = dyn_cast<BackwardOp>(result.getOwner())) {
      tensor = backward.getWrt()[result.getResultNumber()];
      continue;
    }
    query = isa<func::CallOp>(result.getOwner()) ? findSizeInCallee(result, dim)
                                                 : nullptr;
    if (!query)
      return nullptr;
    tensor = result.getOwner()->getOperand(
        cast<BlockArgument>(query.getSource()).getArgNumber());
    dim = query.getConstantIndex().value_or(0);
  }
}

void ArgumentChecker::checkOperands(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  DenseMap<AffineExpr, std::pair<Value, std::string>> firstUses;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    AffineMap map = structured ? structured.getMatchingIndexingMap(&operand)
                               : b.getMultiDimIdentityMap(type.getRank());
    for (auto [dim, loop] : llvm::enumerate(map.getResults())) {
      Value length = findSizeOnEntry(operand.get(), int64_t(dim));
      if (!length || !isa<AffineDimExpr>(loop))
        continue;
      std::string use = llvm::formatv("dimension {0} of operand {1}", dim,
                                      operand.getOperandNumber());
      auto [first, isNew] = firstUses.try_emplace(loop, length, use);
      if (!isNew)
        requireEqual(length, first->second.first,
                     use + " differs from " + first->second.second);
    }
  }
}

void ArgumentChecker::check(Block &block) {
  for (Operation &op : block) {
    if (isa<CheckpointOp>(op))
      check(op.getRegion(0).front());
    if (llvm::none_of(op.getOperandTypes(), hasDynamicShape))
      continue;
    current = &op;
    b.setLoc(op.getLoc());
    b.setInsertionPoint(&op);
    if (auto cast = dyn_cast<tensor::CastOp>(op))
      requireCastFits(cast, [&](Value tensor, int64_t dim) {
        return findSizeOnEntry(tensor, dim);
      });
    else if (isa<linalg::LinalgOp>(op) || op.hasTrait<OpTrait::Elementwise>())
      checkOperands(&op);
  }
}

namespace {
struct CheckArguments : impl::CheckArgumentsPassBase<CheckArguments> {
  void runOnOperation() override {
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
