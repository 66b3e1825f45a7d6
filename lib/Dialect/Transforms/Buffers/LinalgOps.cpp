// A `linalg` op on buffers becomes the same op on tensors:
//
//   linalg.matmul ins(%a, %b) outs(%c)
// ->
//   %c1 = linalg.matmul ins(%a0, %b0) outs(%c0)
//
// That reads all its inputs before it writes. Where one point of the op may
// read what another wrote, it becomes its loops instead.

#include "Contents.h"
#include "Lifter.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Dependence.h"

#include "mlir/Dialect/Affine/Utils.h"

namespace mlir::tad::buffers {

bool Lifter::seesOwnWrites(linalg::LinalgOp op) {
  SmallVector<Value> loaded;
  WalkResult effects = op.getBlock()->walk([&](Operation *inner) {
    if (auto load = dyn_cast<memref::LoadOp>(inner))
      loaded.push_back(load.getMemRef());
    else if (inner->getNumRegions() == 0 && !isMemoryEffectFree(inner))
      return WalkResult::interrupt();
    return WalkResult::advance();
  });
  if (effects.wasInterrupted())
    return true;
  for (OpOperand &output : op.getDpsInitsMutable()) {
    // Nothing is known of how memory overlaps.
    if (!isLifted(output.get()))
      return true;
    View written = getView(output.get());
    auto mayShareBuffer = [&](Value memref) {
      return isLifted(memref) &&
             llvm::is_contained(getView(memref).buffers, written.getBuffer());
    };
    auto mayLoadOutput = [&](Value memref) {
      return op->isAncestor(memref.getParentBlock()->getParentOp()) ||
             mayShareBuffer(memref);
    };
    if (!isSlice(written) || llvm::any_of(loaded, mayLoadOutput))
      return true;
    AffineMap map = op.getMatchingIndexingMap(&output);
    for (OpOperand &other : op->getOpOperands()) {
      if (&other == &output || !mayShareBuffer(other.get()))
        continue;
      View view = getView(other.get());
      bool isElementwise = op.isDpsInput(&other) && map.isPermutation() &&
                           op.getMatchingIndexingMap(&other) == map &&
                           areSame(view, written);
      if (!isElementwise && !areDisjoint(view, written))
        return true;
    }
  }
  return false;
}

/// Builds the loops that are inside `point`.
void Lifter::liftAsLoops(linalg::LinalgOp op, ArrayRef<OpFoldResult> sizes,
                         SmallVector<Value> point) {
  if (point.size() < sizes.size()) {
    Value zero = materialize(b, b.getIndexAttr(0));
    Value one = materialize(b, b.getIndexAttr(1));
    Value size = materialize(b, sizes[point.size()]);
    buildFor(
        op, b.getIndexType(), {},
        [&](Value index, const LiftedValues &) {
          SmallVector<Value> inner = point;
          inner.push_back(index);
          liftAsLoops(op, sizes, inner);
          return LiftedValues();
        },
        [&](ValueRange inits, TypeRange) {
          return scf::ForOp::create(b, zero, size, one, inits);
        });
    return;
  }
  auto getIndex = [&](OpOperand &operand) {
    return affine::expandAffineMap(b, b.getLoc(),
                                   op.getMatchingIndexingMap(&operand), point)
        .value_or(SmallVector<Value, 8>());
  };
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (op.payloadUsesValueFromOperand(operand))
      bind(op.getMatchingBlockArgument(operand),
           isa<MemRefType>(operand->get().getType())
               ? load(operand->get(), getIndex(*operand))
               : lookUp(operand->get()));
  points[op] = point;
  LiftedValues yielded = liftBlock(*op.getBlock());
  points.erase(op);
  for (auto [output, element] :
       llvm::zip_equal(op.getDpsInitsMutable(), yielded))
    store(output.get(), getIndex(output), element.value);
}

bool Lifter::liftLinalg(Operation *op) {
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    auto point = points.find(op->getParentOfType<linalg::LinalgOp>());
    if (point != points.end())
      bind(index.getResult(), point->second[index.getDim()]);
    return point != points.end();
  }
  if (!isa<linalg::LinalgOp, linalg::SoftmaxOp, tensor::GenerateOp,
           tensor::PadOp>(op))
    return false;
  // On tensors, only the body may use buffers.
  if (op->getNumResults() > 0) {
    Operation *copy =
        recreate(op, lookUp(op->getOperands()), op->getResultTypes());
    liftPayload(op, copy);
    frame->values.map(op->getResults(), copy->getResults());
    return true;
  }

  auto isView = [&](Value value) { return isLifted(value); };
  if (llvm::none_of(getUsedValues(op), isView))
    return false;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured && seesOwnWrites(structured)) {
    liftAsLoops(structured,
                getLoopSizes(structured,
                             [&](Value memref) { return getSizes(memref); }),
                {});
    return true;
  }
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return isa<MemRefType>(operand.getType()) ? read(operand)
                                                  : lookUp(operand);
      });
  OperandRange outputs = cast<DestinationStyleOpInterface>(op).getDpsInits();
  Operation *copy = recreate(
      op, operands, ValueRange(operands).take_back(outputs.size()).getTypes());
  liftPayload(op, copy);
  for (auto [output, result] : llvm::zip_equal(outputs, copy->getResults()))
    write(output, result);
  return true;
}

} // namespace mlir::tad::buffers
