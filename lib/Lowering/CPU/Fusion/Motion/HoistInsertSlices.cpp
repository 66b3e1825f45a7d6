// `--tad-cpu-hoist-insert-slices`: moves each `tensor.insert_slice` up to the
// kernel that computes its source, and its other operands above that kernel.
//
//   %e = linalg.generic ins(%x) { math.exp }
//   %y = linalg.generic ins(%z) { math.sin }
//   %j = arith.addi %i, %c1
//   %t = tensor.insert_slice %e into %tape[%j] [8] [1]
//
// becomes
//
//   %j = arith.addi %i, %c1
//   %e = linalg.generic ins(%x) { math.exp }
//   %t = tensor.insert_slice %e into %tape[%j] [8] [1]
//   %y = linalg.generic ins(%z) { math.sin }
//
// Bufferization then lets the kernel write straight into the slice of %tape,
// where it would otherwise write a buffer and copy that.

#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Lowering/CPU/Fusion/Generics.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUHOISTINSERTSLICESPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether `op` is scalar arithmetic or makes a tensor that has no memory, so
/// that it costs nothing to run earlier.
static bool isFreeToMove(Operation *op) {
  if (!isPure(op) || op->getNumRegions() > 0)
    return false;
  return isa<tensor::EmptyOp, tensor::SplatOp, tensor::DimOp>(op) ||
         (isa_and_present<arith::ArithDialect, affine::AffineDialect>(
              op->getDialect()) &&
          llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>));
}

namespace {
/// Moves one `tensor.insert_slice` as far up its block as it may go.
class InsertSliceHoister {
public:
  explicit InsertSliceHoister(tensor::InsertSliceOp op)
      : op(op), block(*op->getBlock()) {}

  void hoist(Explainer explain) {
    constexpr unsigned maxDepth = 4;
    stayAfter(op.getSource().getDefiningOp());
    for (Value operand : op->getOperands().drop_front())
      collectBackwardSlice(operand, maxDepth);
    // An empty or uniform destination has no buffer yet, so its other readers
    // do not matter.
    if (!isa_and_present<tensor::EmptyOp, tensor::SplatOp>(
            op.getDest().getDefiningOp()))
      stayAfterReaders(op.getDest());
    // An op with an effect may be the check of the slice's bounds.
    Operation *next = op;
    while (next->getPrevNode() != barrier &&
           isMemoryEffectFree(next->getPrevNode()))
      next = next->getPrevNode();
    if (next != op) {
      op->moveBefore(next);
      explain(
          op.getLoc(),
          "moved up towards its source: that may then be computed in place");
    }
    hoistBackwardSlice();
  }

private:
  /// Keeps `op` below `other`, which may be null, or nested in another op.
  void stayAfter(Operation *other) {
    other = other ? block.findAncestorOpInBlock(*other) : nullptr;
    if (other && other->isBeforeInBlock(op) &&
        (!barrier || barrier->isBeforeInBlock(other)))
      barrier = other;
  }

  /// Above a reader of its destination, `op` could not update that in place.
  void stayAfterReaders(Value tensor) {
    for (Operation *user : tensor.getUsers()) {
      stayAfter(user);
      if (isView(user))
        stayAfterReaders(user->getResult(0));
    }
  }

  /// Collects the ops that compute `value` and can move along with `op`, up to
  /// `depth` deep. `op` stays below the others.
  void collectBackwardSlice(Value value, unsigned depth) {
    Operation *definition = value.getDefiningOp();
    if (!definition || definition->getBlock() != &block)
      return;
    if (depth == 0 || !isFreeToMove(definition)) {
      stayAfter(definition);
      return;
    }
    for (Value operand : definition->getOperands())
      collectBackwardSlice(operand, depth - 1);
    backwardSlice.insert(definition);
  }

  /// The op that computes the source, if only other insertions stand between it
  /// and `op`. Otherwise `op`.
  Operation *getAdjacentProducer() {
    Operation *previous = op->getPrevNode();
    while (isa_and_present<tensor::InsertSliceOp>(previous))
      previous = previous->getPrevNode();
    return previous && previous == op.getSource().getDefiningOp()
               ? previous
               : op.getOperation();
  }

  /// The producer needs the destination and the offsets to find its slice, so
  /// they go above it where their own operands allow, and else above `op`.
  void hoistBackwardSlice() {
    Operation *top = getAdjacentProducer();
    auto isAboveTop = [&](Value value) {
      Operation *definition = value.getDefiningOp();
      return !definition || definition->getBlock() != &block ||
             definition->isBeforeInBlock(top);
    };
    for (Operation *needed : backwardSlice) {
      Operation *place = llvm::all_of(needed->getOperands(), isAboveTop)
                             ? top
                             : op.getOperation();
      if (place->isBeforeInBlock(needed))
        needed->moveBefore(place);
    }
  }

  tensor::InsertSliceOp op;
  Block &block;
  /// The last op of the block that `op` has to follow, or null.
  Operation *barrier = nullptr;
  /// Definitions come before their uses.
  SetVector<Operation *> backwardSlice;
};

struct HoistInsertSlices
    : impl::CpuHoistInsertSlicesPassBase<HoistInsertSlices> {
  using Base::Base;

  void rewrite(ModuleOp module) override {
    for (Block *block : getStraightLineBlocks(module))
      for (auto op : llvm::to_vector(block->getOps<tensor::InsertSliceOp>()))
        InsertSliceHoister(op).hoist(Explainer(explain));
  }
};
} // namespace

} // namespace mlir::tad::cpu
