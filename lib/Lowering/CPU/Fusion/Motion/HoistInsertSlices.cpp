// Moves ops. On tensors any order gives the same values, but the order decides
// what can fuse and what can be written in place.

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Fusion/Steps.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad::cpu {

/// Upstream takes these for safe anywhere, but their indices may be valid only
/// where they stand.
static bool mayReadOutOfBounds(Operation *root) {
  auto check = [](Operation *op) {
    auto extract = dyn_cast<tensor::ExtractOp>(op);
    return WalkResult(
        failure(extract ? !extract.getIndices().empty()
                        : isa<tensor::ExtractSliceOp, tensor::InsertOp,
                              tensor::InsertSliceOp>(op)));
  };
  return root->walk(check).wasInterrupted();
}

void hoistInvariants(ModuleOp module) {
  module.walk([](LoopLikeOpInterface loop) {
    if (!isa<scf::ForOp, scf::WhileOp>(*loop))
      return;
    std::optional<APInt> trips = loop.getStaticTripCount();
    bool runs = trips && !trips->isZero();
    // A check that stays in the loop may be all that makes a kernel safe.
    bool isChecked = false;
    loop->walk([&](cf::AssertOp) { isChecked = true; });
    hoistIf(loop, [&](Operation *op) {
      if (isa<scf::ExecuteRegionOp>(op))
        return false;
      if (runs && !isChecked)
        return isPure(op);
      bool isDynamic = llvm::any_of(op->getOperandTypes(), hasDynamicShape);
      return isHarmless(op) && !mayReadOutOfBounds(op) &&
             !(isChecked && isDynamic && !isa<tensor::DimOp>(op));
    });
  });
}

static SmallVector<tensor::InsertSliceOp> getInsertions(Block &block) {
  return llvm::to_vector(block.getOps<tensor::InsertSliceOp>());
}

static void sinkToFirstUser(Operation *op) {
  Block &block = *op->getBlock();
  Operation *first = block.getTerminator();
  for (Operation *user : op->getUsers()) {
    user = block.findAncestorOpInBlock(*user);
    if (user && user->isBeforeInBlock(first))
      first = user;
  }
  op->moveBefore(first);
}

void sinkInsertions(Block &block) {
  SmallVector<tensor::InsertSliceOp> insertions = getInsertions(block);
  llvm::for_each(llvm::reverse(insertions), sinkToFirstUser);
}

void sinkSmallOps(Block &block) {
  // For each op, the size of the largest tensor that a kernel read for it.
  DenseMap<Operation *, double> reduced;
  SmallVector<Operation *> small;
  for (Operation &op : block.without_terminator()) {
    double own = 0;
    double inherited = 0;
    for (Value value : llvm::concat<Value>(op.getOperands(), op.getResults())) {
      own = std::max(own, estimateBytes(value));
      inherited = std::max(inherited, reduced.lookup(value.getDefiningOp()));
    }
    bool isKernel = isa<linalg::GenericOp>(op);
    if (inherited > 16 * own + 4096 && isPure(&op) &&
        (isKernel || op.getNumRegions() == 0)) {
      reduced[&op] = inherited;
      small.push_back(&op);
    } else if (isKernel) {
      reduced[&op] = own;
    }
  }
  llvm::for_each(llvm::reverse(small), sinkToFirstUser);
}

namespace {
/// Finds the earliest place for an insertion.
class Hoister {
public:
  explicit Hoister(tensor::InsertSliceOp op) : op(op), block(*op->getBlock()) {}

  void hoist() {
    stayAfter(op.getSource().getDefiningOp());
    for (Value operand : op->getOperands().drop_front())
      bringAlong(operand, /*depth=*/4);
    if (!isa_and_present<tensor::EmptyOp, tensor::SplatOp>(
            op.getDest().getDefiningOp()))
      stayAfterReaders(op.getDest());
    // An insertion must also follow the checks of its position.
    Operation *next = op;
    while (next->getPrevNode() != barrier &&
           isMemoryEffectFree(next->getPrevNode()))
      next = next->getPrevNode();
    if (next != op)
      op->moveBefore(next);

    // Its operands go above the kernel, which needs them to find the slice.
    Operation *kernel = op.getSource().getDefiningOp();
    Operation *top = op;
    while (isa_and_present<tensor::InsertSliceOp>(top->getPrevNode()))
      top = top->getPrevNode();
    top = kernel && top->getPrevNode() == kernel ? kernel : op.getOperation();
    for (Operation *companion : companions) {
      bool isReady = llvm::all_of(companion->getOperands(), [&](Value value) {
        Operation *definition = value.getDefiningOp();
        return !definition || definition->getBlock() != &block ||
               definition->isBeforeInBlock(top);
      });
      Operation *place = isReady ? top : op.getOperation();
      if (place->isBeforeInBlock(companion))
        companion->moveBefore(place);
    }
  }

private:
  void stayAfter(Operation *other) {
    other = other ? block.findAncestorOpInBlock(*other) : nullptr;
    if (other && other->isBeforeInBlock(op) &&
        (!barrier || barrier->isBeforeInBlock(other)))
      barrier = other;
  }

  /// Scalar arithmetic and tensors without memory cost nothing to move.
  void bringAlong(Value value, unsigned depth) {
    Operation *definition = value.getDefiningOp();
    if (!definition || definition->getBlock() != &block)
      return;
    bool isFree =
        isa_and_present<arith::ArithDialect, affine::AffineDialect>(
            definition->getDialect()) ||
        isa<tensor::EmptyOp, tensor::SplatOp, tensor::DimOp>(definition);
    if (depth == 0 || !isFree || !isPure(definition)) {
      stayAfter(definition);
      return;
    }
    for (Value operand : definition->getOperands())
      bringAlong(operand, depth - 1);
    companions.insert(definition);
  }

  void stayAfterReaders(Value tensor) {
    for (Operation *user : tensor.getUsers()) {
      stayAfter(user);
      if (isView(user))
        stayAfterReaders(user->getResult(0));
    }
  }

  tensor::InsertSliceOp op;
  Block &block;
  Operation *barrier = nullptr;
  SetVector<Operation *> companions;
};
} // namespace

void hoistInsertions(Block &block) {
  for (tensor::InsertSliceOp op : getInsertions(block))
    Hoister(op).hoist();
}

} // namespace mlir::tad::cpu
