// Cuts the functions of a recursion into blocks.

#include "Cycle.h"
#include "Dialect/Analysis/Cycles.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/Workarounds/ControlFlow.h"
#include "Rules/Families.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/TripCounts.h"
#include "tensorad/Levels/RemoveLevels.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::recursion;

Member *Cycle::getCallee(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  auto *found =
      call ? members.find(call.getCalleeAttr().getAttr()) : members.end();
  return found == members.end() ? nullptr : &found->second;
}

SmallVector<func::FuncOp> Cycle::getFunctions() {
  return llvm::map_to_vector(
      members, [](const auto &member) { return *member.second.copy; });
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

/// Asks for each size where its tensor is made, or the tensor would be kept
/// across calls for the sake of that number.
static void hoistSizes(func::FuncOp function) {
  SmallVector<tensor::DimOp> queries;
  function.walk([&](tensor::DimOp query) { queries.push_back(query); });
  OpBuilder builder(function.getContext());
  for (tensor::DimOp query : queries) {
    Value tensor = query.getSource();
    auto type = dyn_cast<RankedTensorType>(tensor.getType());
    int64_t dim = query.getConstantIndex().value_or(-1);
    if (!type || dim < 0 || dim >= type.getRank())
      continue;
    builder.setInsertionPointAfterValue(tensor);
    query.replaceAllUsesWith(
        tensor::DimOp::create(builder, query.getLoc(), tensor, dim)
            .getResult());
    query.erase();
  }
}

LogicalResult Cycle::build(func::CallOp first, OpBuilder &builder) {
  for (func::FuncOp function :
       getCycle(lookUpFunction(first, first.getCalleeAttr()))) {
    if (failed(checkInlinable(first, function)))
      return failure();
    members[function.getSymNameAttr()].copy = function.clone();
  }
  firstOperands = first.getOperands();
  while (addArena(*getCallee(first), builder)) {
  }
  for (Member &member : llvm::make_second_range(members)) {
    if (failed(lowerToBlocks(*member.copy)))
      return failure();
    hoistSizes(*member.copy);
    if (failed(cutAtCalls(*member.copy)))
      return failure();
  }
  passSlicesByPosition(*getCallee(first), builder);
  invariants = findInvariants(*getCallee(first), std::identity());
  return assignSlots(first);
}
