// Explicit copies of tensors, where One-Shot Bufferize needs a copy and does
// not see that it does.

#include "Dialect/Workarounds/Bufferization.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tad;

static bool isRankedTensor(Value value) {
  return isa<RankedTensorType>(value.getType());
}

/// A copy that survives another compiler's canonicalizer. That would erase a
/// `linalg.generic` that yields its input, so this one uses `tensor.extract`.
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

/// `tensor`, and the earlier tensors whose buffer it may share. The search ends
/// at an op that writes, since bufferization keeps what is written apart from
/// whatever else is live, and at the border of `scope`.
static SetVector<Value> findAliases(Value tensor, Region &scope) {
  SetVector<Value> aliases;
  aliases.insert(tensor);
  for (size_t next = 0; next < aliases.size(); ++next) {
    auto result = dyn_cast<OpResult>(aliases[next]);
    if (!result || !scope.isAncestor(result.getParentRegion()))
      continue;
    Operation *op = result.getOwner();
    if (isa<DestinationStyleOpInterface, LoopLikeOpInterface, tensor::PadOp,
            tensor::ConcatOp>(op))
      continue;
    aliases.insert_range(
        llvm::make_filter_range(op->getOperands(), isRankedTensor));
    for (Region &region : op->getRegions())
      for (scf::YieldOp yield : region.getOps<scf::YieldOp>())
        aliases.insert(yield.getOperand(result.getResultNumber()));
  }
  return aliases;
}

/// The analysis takes the results of a loop or a call to have distinct buffers.
/// Here the insertion is done in place, and so also changes `%r#1`:
///
///   %r:2 = scf.for ... { scf.yield %t, %t }
///   tensor.insert %y into %r#0[]
///
/// The second `%t` becomes a copy.
///
/// Reproducer: Bufferization/aliased-yields.mlir
void workarounds::copyAliasedYields(RewriterBase &rewriter, Operation *op) {
  Operation *owner = op->getParentOp();
  if (!isa<scf::YieldOp, func::ReturnOp>(op) ||
      !isa<scf::ForOp, scf::WhileOp, func::FuncOp>(owner))
    return;
  Region &scope = *op->getParentRegion();
  auto isOutside = [&](Value value) {
    return !scope.isAncestor(value.getParentRegion());
  };
  auto isReceived = [&](Value value) {
    return isOutside(value) ||
           llvm::is_contained(scope.front().getArguments(), value);
  };
  DenseSet<Value> taken;
  // Each further copy of a tensor copies the last one, or CSE would merge them.
  IRMapping lastCopies;
  for (OpOperand &operand : op->getOpOperands()) {
    Value tensor = operand.get();
    if (!isRankedTensor(tensor))
      continue;
    SetVector<Value> aliases = findAliases(tensor, scope);
    // For `scf.for`, upstream copies an argument or an outer value by itself.
    if (isa<scf::ForOp>(owner))
      aliases.remove_if(isReceived);
    if (llvm::none_of(aliases, [&](Value value) {
          return taken.contains(value) || isOutside(value);
        })) {
      taken.insert_range(aliases);
      continue;
    }
    // Only a caller in the module could write to a result in place.
    if (isa<func::FuncOp>(owner) &&
        SymbolTable::symbolKnownUseEmpty(owner, owner->getParentOp()))
      return;
    operand.set(
        createCopy(rewriter, op->getLoc(), lastCopies.lookupOrDefault(tensor)));
    lastCopies.map(tensor, operand.get());
  }
}

/// An init that the body does not read is taken to be overwritten whole. If it
/// needs a new buffer, that is left uninitialized, and the elements that this
/// map skips are lost:
///
///   linalg.generic {indexing_maps = [..., affine_map<(i) -> (2 * i + 1)>]}
///
/// A copy that has no other user is updated in place.
///
/// Reproducer: Bufferization/partly-written-init.mlir
void workarounds::copyPartlyWrittenInits(RewriterBase &rewriter,
                                         linalg::GenericOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  for (OpOperand &init : op.getDpsInitsMutable())
    if (!op.payloadUsesValueFromOperand(&init) &&
        !op.getMatchingIndexingMap(&init).isPermutation() &&
        !init.get().getDefiningOp<tensor::EmptyOp>())
      init.set(createCopy(rewriter, op->getLoc(), init.get()));
}

/// Likewise, a write at the origin is taken to cover its tensor, whatever its
/// mask, rank and order of dimensions. This one loses the second row:
///
///   vector.transfer_write %v, %t[%c0, %c0] : vector<2xf64>, tensor<2x2xf64>
///
/// Reproducer: Bufferization/partial-transfer-write.mlir
void workarounds::copyPartlyWrittenBase(vector::TransferWriteOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getShapedType());
  if (!type || !type.hasStaticShape() ||
      !llvm::all_of(op.getIndices(),
                    [](Value i) { return isZeroInteger(i); }) ||
      (!op.getMask() && op.getPermutationMap().isIdentity()))
    return;
  OpBuilder b(op);
  op.getBaseMutable().assign(bufferization::AllocTensorOp::create(
      b, op.getLoc(), type, ValueRange(), op.getBase()));
}

/// A slice is written in place as a subview. With a stride of 0, all its
/// elements are one in memory, so this insertion changes all three:
///
///   %slice = tensor.extract_slice %x[0] [3] [0]
///   tensor.insert %v into %slice[%i]
///
/// Reproducer: Bufferization/zero-stride.mlir
void workarounds::copyZeroStrideSlice(RewriterBase &rewriter,
                                      tensor::ExtractSliceOp op) {
  if (!mayRepeatElements(op))
    return;
  Value view = rewriter.clone(*op)->getResult(0);
  rewriter.replaceOp(op, createCopy(rewriter, op->getLoc(), view));
}

/// A load gives the global's own buffer, and the analysis does not know that a
/// store overwrites it. Here `%old` ends up equal to `%new`:
///
///   %old = ml_program.global_load @state
///   ml_program.global_store @state = %new
///
/// A store also claims to write its operand and not to read it, so a read-only
/// operand is replaced by an uninitialized buffer.
///
/// Reproducer: Bufferization/mutable-global.mlir
void workarounds::copyGlobalValue(RewriterBase &rewriter, Operation *op) {
  if (isa<ml_program::GlobalStoreOp>(op) && isRankedTensor(op->getOperand(0)))
    op->setOperand(0, createCopy(rewriter, op->getLoc(), op->getOperand(0)));
  if (!isa<ml_program::GlobalLoadOp>(op) || !isRankedTensor(op->getResult(0)))
    return;
  Value loaded = rewriter.clone(*op)->getResult(0);
  rewriter.replaceOp(op, createCopy(rewriter, op->getLoc(), loaded));
}

/// A view is cast to the identity layout unless that makes a dynamic stride
/// static. But the strides of that layout follow from its sizes, so where those
/// are dynamic a callee reads the gaps between this view's rows:
///
///   memref.cast %view : memref<?x?xf64, strided<[4, 1]>> to memref<?x?xf64>
///
/// Reproducer: Bufferization/view-with-gaps.mlir
void workarounds::copyViewWithGaps(memref::CastOp op) {
  Value view = op.getSource();
  while (auto cast = view.getDefiningOp<memref::CastOp>())
    view = cast.getSource();
  auto from = dyn_cast<MemRefType>(view.getType());
  auto to = dyn_cast<MemRefType>(op.getType());
  if (!from || !to || from.getLayout().isIdentity() ||
      !to.getLayout().isIdentity() ||
      !llvm::any_of(to.getStridesAndOffset().first, ShapedType::isDynamic))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> sizes;
  for (int64_t dim : llvm::seq(to.getRank()))
    if (to.isDynamicDim(dim))
      sizes.push_back(memref::DimOp::create(b, view, dim));
  Value copy = memref::AllocOp::create(b, to, sizes);
  memref::CopyOp::create(b, op.getSource(), copy);
  op.replaceAllUsesWith(copy);
  op.erase();
}
