// Copies that keep upstream's bufferization from giving one buffer to two
// tensors, where it does not know that they would share it.

#include "Dialect/Workarounds/Bufferization.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

static bool isRankedTensor(Value value) {
  return isa<RankedTensorType>(value.getType());
}

/// Reads by position, since the canonicalizer erases a map that is a plain
/// copy.
static Value createCopy(OpBuilder &builder, Location loc, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Value empty = createEmpty(builder, loc, getSizes(builder, loc, tensor),
                            type.getElementType());
  auto read = [&](OpBuilder &b, Location loc, ValueRange) {
    return tensor::ExtractOp::create(b, loc, tensor,
                                     createPoint(b, loc, type.getRank()));
  };
  return castTo(builder, loc,
                createGeneric(builder, loc, {}, indexInOrder(empty), read),
                type);
}

/// `tensor`, and the earlier tensors that it may be a view of. The search ends
/// at a write, which bufferization keeps apart from whatever else is live, and
/// at the border of `scope`.
static SetVector<Value> findViewed(Value tensor, Region &scope) {
  SetVector<Value> viewed;
  viewed.insert(tensor);
  for (size_t next = 0; next < viewed.size(); ++next) {
    auto result = dyn_cast<OpResult>(viewed[next]);
    if (!result || !scope.isAncestor(result.getParentRegion()))
      continue;
    Operation *op = result.getOwner();
    if (isa<DestinationStyleOpInterface, LoopLikeOpInterface, tensor::PadOp,
            tensor::ConcatOp>(op))
      continue;
    viewed.insert_range(
        llvm::make_filter_range(op->getOperands(), isRankedTensor));
    for (Region &region : op->getRegions())
      for (scf::YieldOp yield : region.getOps<scf::YieldOp>())
        viewed.insert(yield.getOperand(result.getResultNumber()));
  }
  return viewed;
}

LogicalResult tad::separateYields(RewriterBase &rewriter, Operation *op) {
  Operation *owner = op->getParentOp();
  if (!isa<scf::YieldOp, func::ReturnOp>(op) ||
      !isa<scf::ForOp, scf::WhileOp, func::FuncOp>(owner))
    return success();
  Region &scope = *op->getParentRegion();
  auto isOutside = [&](Value value) {
    return !scope.isAncestor(value.getParentRegion());
  };
  auto isReceived = [&](Value value) {
    return isOutside(value) ||
           llvm::is_contained(scope.front().getArguments(), value);
  };
  DenseSet<Value> taken;
  // A copy is made of the one before it, or CSE would merge the two.
  IRMapping lastCopies;
  for (OpOperand &operand : op->getOpOperands()) {
    Value tensor = operand.get();
    if (!isRankedTensor(tensor))
      continue;
    SetVector<Value> viewed = findViewed(tensor, scope);
    // Upstream itself copies what such a loop receives and yields elsewhere.
    if (isa<scf::ForOp>(owner))
      viewed.remove_if(isReceived);
    if (llvm::none_of(viewed, [&](Value value) {
          return taken.contains(value) || isOutside(value);
        })) {
      taken.insert_range(viewed);
      continue;
    }
    if (isa<func::FuncOp>(owner) &&
        SymbolTable::symbolKnownUseEmpty(owner, owner->getParentOp()))
      return success();
    operand.set(
        createCopy(rewriter, op->getLoc(), lastCopies.lookupOrDefault(tensor)));
    lastCopies.map(tensor, operand.get());
  }
  return success();
}

LogicalResult tad::copyPartlyWrittenOuts(RewriterBase &rewriter,
                                         Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || !generic.hasPureTensorSemantics())
    return success();
  for (OpOperand &init : generic.getDpsInitsMutable())
    if (!generic.payloadUsesValueFromOperand(&init) &&
        !generic.getMatchingIndexingMap(&init).isPermutation() &&
        !init.get().getDefiningOp<tensor::EmptyOp>())
      init.set(createCopy(rewriter, op->getLoc(), init.get()));
  return success();
}

LogicalResult tad::copyRepeatingSlices(RewriterBase &rewriter, Operation *op) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  if (!slice || !mayRepeatElements(slice))
    return success();
  Value view = rewriter.clone(*op)->getResult(0);
  rewriter.replaceOp(op, createCopy(rewriter, op->getLoc(), view));
  return success();
}

LogicalResult tad::copyMutableGlobals(RewriterBase &rewriter, Operation *op) {
  if (isa<ml_program::GlobalStoreOp>(op) && isRankedTensor(op->getOperand(0)))
    op->setOperand(0, createCopy(rewriter, op->getLoc(), op->getOperand(0)));
  if (!isa<ml_program::GlobalLoadOp>(op) || !isRankedTensor(op->getResult(0)))
    return success();
  Value loaded = rewriter.clone(*op)->getResult(0);
  rewriter.replaceOp(op, createCopy(rewriter, op->getLoc(), loaded));
  return success();
}
