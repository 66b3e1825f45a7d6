#include "Aliases.h"

#include "Support.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tad::cpu {

/// Whether `value` is defined outside the block of `first`, or before `first`.
static bool isDefinedBefore(Value value, Operation *first) {
  Operation *op = value.getDefiningOp();
  return !op || op->getBlock() != first->getBlock() ||
         op->isBeforeInBlock(first);
}

/// The operand that bufferization may overwrite with `result`, or null.
static Value getOverwrittenOperand(OpResult result) {
  Operation *op = result.getOwner();
  if (auto style = dyn_cast<DestinationStyleOpInterface>(op))
    return style.getTiedOpOperand(result)->get();
  // What a call or a region does is known only after an analysis.
  if (isa<CallOpInterface>(op) || op->getNumRegions() > 0)
    return nullptr;
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  bufferization::AliasingOpOperandList aliases =
      state.getAliasingOpOperands(result);
  if (aliases.getNumAliases() != 1)
    return nullptr;
  const bufferization::AliasingOpOperand &alias = *aliases.begin();
  return alias.isDefinite &&
                 alias.relation == bufferization::BufferRelation::Equivalent &&
                 state.bufferizesToMemoryWrite(*alias.opOperand)
             ? alias.opOperand->get()
             : Value();
}

static Value findFirstVersion(Value tensor, Operation *first);

/// The tensor that the op of `result` updates to give it, or null.
static Value getPreviousVersion(OpResult result) {
  if (!isa<RankedTensorType>(result.getType()))
    return nullptr;
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  auto findSource = [](Region &region, unsigned operand) {
    Block &block = region.front();
    return findFirstVersion(block.back().getOperand(operand), &block.front());
  };
  Value previous;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (findSource(loop.getRegion(), number) == loop.getRegionIterArg(number))
      previous = loop.getInitArgs()[number];
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    // The first operand of `scf.condition` is the condition.
    if (number < loop.getInits().size() &&
        findSource(loop.getBefore(), number + 1) ==
            loop.getBeforeArguments()[number] &&
        findSource(loop.getAfter(), number) == loop.getAfterArguments()[number])
      previous = loop.getInits()[number];
  } else if (isa<scf::IfOp, scf::IndexSwitchOp, vector::MaskOp>(op)) {
    SmallVector<Value> sources =
        llvm::map_to_vector(op->getRegions(), [&](Region &region) {
          return findSource(region, number);
        });
    if (llvm::all_equal(sources))
      previous = sources.front();
  } else if (!isa<linalg::LinalgOp>(op) || !isSupported(op)) {
    // A supported `linalg` op moves to a tuned function, and gets a new buffer.
    previous = getOverwrittenOperand(result);
  }
  return previous && previous.getType() == result.getType() ? previous
                                                            : Value();
}

/// Follows the updates that give `tensor` back to a version from before
/// `first`. Null if they start from a tensor that is made later.
static Value findFirstVersion(Value tensor, Operation *first) {
  while (tensor && !isDefinedBefore(tensor, first))
    tensor = getPreviousVersion(cast<OpResult>(tensor));
  return tensor;
}

/// A small tensor takes no longer to copy than a call does to allocate it.
static bool mayBeLarge(Value value) {
  constexpr int64_t kMostCheaplyCopied = 64;
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type &&
         (!type.hasStaticShape() || type.getNumElements() > kMostCheaplyCopied);
}

/// Whether `op` gives a view of its first operand, which is a ranked tensor.
static bool isViewOp(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, tensor::ExtractSliceOp,
                         tensor::ReshapeOp>(op) &&
         isa<RankedTensorType>(op->getOperand(0).getType());
}

/// Whether `range` reaches the memory of `tensor` through a memref.
static bool takesBufferOf(OpRange range, Value tensor) {
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    if (isViewOp(user))
      return takesBufferOf(range, user->getResult(0));
    Operation *root = range.first->getBlock()->findAncestorOpInBlock(*user);
    return isa<bufferization::ToBufferOp>(user) && root &&
           !root->isBeforeInBlock(range.first) &&
           !range.last->isBeforeInBlock(root);
  });
}

/// Whether the loop around `range` carries `tensor`, and has no use for it
/// after `range`.
static bool isCarriedUpTo(OpRange range, Value tensor) {
  Block *block = range.first->getBlock();
  return isa<LoopLikeOpInterface>(block->getParentOp()) &&
         llvm::is_contained(block->getArguments(), tensor) &&
         llvm::none_of(tensor.getUsers(), [&](Operation *user) {
           return range.last->isBeforeInBlock(
               block->findAncestorOpInBlock(*user));
         });
}

Value findDestination(Value result, OpRange range) {
  Value tensor = findFirstVersion(result, range.first);
  // The memref would see the update, which it may only where `-O0` updates in
  // place too.
  if (tensor && takesBufferOf(range, tensor) && !isCarriedUpTo(range, tensor))
    return nullptr;
  return tensor;
}

/// Whether the elements of `slice` are known to be adjacent in its source.
static bool isContiguous(tensor::ExtractSliceOp slice) {
  bool hasSeveralRows = false;
  for (auto [size, step, whole] :
       llvm::zip_equal(slice.getStaticSizes(), slice.getStaticStrides(),
                       slice.getSourceType().getShape())) {
    if ((size != 1 && step != 1) ||
        (hasSeveralRows && (size != whole || ShapedType::isDynamic(size))))
      return false;
    hasSeveralRows |= size != 1;
  }
  return true;
}

/// Whether the place of `slice` in its source is overwritten later. The source
/// is live until then, so a call could only update a copy of the slice.
static bool isWrittenBack(tensor::ExtractSliceOp slice) {
  return llvm::any_of(slice.getSource().getUsers(), [&](Operation *user) {
    auto insertion = dyn_cast<tensor::InsertSliceOp>(user);
    return insertion && insertion.getDest() == slice.getSource() &&
           insertion.isSameAs(slice, isEqualConstantIntOrValue);
  });
}

/// The ops that give `tensor`, from the last back to the earliest slice that a
/// call would copy. Empty unless `tensor` is a large view of such a slice.
static SmallVector<Operation *> findCopiedViews(Value tensor) {
  SmallVector<Operation *> views;
  if (!mayBeLarge(tensor))
    return views;
  size_t numCopied = 0;
  for (Operation *op = tensor.getDefiningOp(); isViewOp(op);
       op = op->getOperand(0).getDefiningOp()) {
    views.push_back(op);
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
        slice && (!isContiguous(slice) || isWrittenBack(slice)))
      numCopied = views.size();
  }
  views.truncate(numCopied);
  return views;
}

bool isLargeView(Value tensor, Operation *first) {
  if (!mayBeLarge(tensor))
    return false;
  while (tensor && !isDefinedBefore(tensor, first)) {
    Operation *op = tensor.getDefiningOp();
    if (isViewOp(op) || isa<bufferization::ToTensorOp>(op))
      return true;
    // Beside a pass over all elements, a copy costs little.
    if (isa<linalg::LinalgOp>(op))
      return false;
    tensor = getPreviousVersion(cast<OpResult>(tensor));
  }
  return tensor && !findCopiedViews(tensor).empty();
}

OpRange sinkSlices(OpRange range) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> inputs;
  for (Operation &root : range) {
    root.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (mayBeLarge(use.get()) &&
            !root.isAncestor(use.get().getParentBlock()->getParentOp()) &&
            isDefinedBefore(use.get(), range.first))
          inputs[use.get()].push_back(&use);
    });
  }
  // The offsets of a gather or a scatter count elements in memory.
  auto needsRowMajor = [](OpOperand *use) {
    return isa<vector::GatherOp, vector::ScatterOp>(use->getOwner());
  };
  auto readsAll = [](OpOperand *use) {
    return isa<linalg::LinalgOp, tensor::PadOp>(use->getOwner());
  };
  OpBuilder b(range.first);
  Operation *first = nullptr;
  for (auto &[input, uses] : inputs) {
    if (llvm::all_of(uses, readsAll) || llvm::any_of(uses, needsRowMajor))
      continue;
    SmallVector<Operation *> views = findCopiedViews(input);
    IRMapping clones;
    for (Operation *view : llvm::reverse(views)) {
      Operation *clone = b.clone(*view, clones);
      first = first ? first : clone;
    }
    for (OpOperand *use : uses)
      use->set(clones.lookupOrDefault(input));
  }
  return {first ? first : range.first, range.last};
}

} // namespace mlir::tad::cpu
