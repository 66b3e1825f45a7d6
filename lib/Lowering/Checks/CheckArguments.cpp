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

namespace mlir::tad {
#define GEN_PASS_DEF_CHECKARGUMENTSPASS
#include "tensorad/Lowering/BackEndPasses.h.inc"

/// Whether asking for `size` keeps no computation alive.
static bool isKnownOnEntry(Value size) {
  auto query = size.getDefiningOp<tensor::DimOp>();
  return matchPattern(size, m_Constant()) ||
         isa<BlockArgument>(query ? query.getSource() : size);
}

namespace {
class ArgumentChecker : public CheckBuilder {
public:
  using CheckBuilder::CheckBuilder;
  void check(Operation *op);
};
} // namespace

void ArgumentChecker::check(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if ((!structured && !op->hasTrait<OpTrait::Elementwise>()) ||
      llvm::none_of(op->getOperandTypes(), hasDynamicShape))
    return;
  current = op;
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  DenseMap<AffineExpr, std::pair<Value, std::string>> firstUses;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    AffineMap map = structured ? structured.getMatchingIndexingMap(&operand)
                               : b.getMultiDimIdentityMap(type.getRank());
    for (auto [dim, loop] : llvm::enumerate(map.getResults())) {
      Value length = size(operand.get(), int64_t(dim));
      if (!isa<AffineDimExpr>(loop) || !isKnownOnEntry(length))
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

namespace {
struct CheckArguments : impl::CheckArgumentsPassBase<CheckArguments> {
  void runOnOperation() override {
    WalkResult search = getOperation().walk([](Operation *op) {
      return WalkResult(failure(isa<WatchOp, MakeDualOp>(op)));
    });
    if (!search.wasInterrupted())
      return markAllAnalysesPreserved();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      ArgumentChecker checker(&getContext());
      for (Operation &op : function.front())
        checker.check(&op);
      checker.eraseUnused();
    }
  }
};
} // namespace

} // namespace mlir::tad
