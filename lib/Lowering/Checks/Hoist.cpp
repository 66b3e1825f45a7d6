#include "Hoist.h"
#include "tensorad/Dialect/Decompose.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tad {
namespace {
/// Copies the backward slice of one assertion out of a `linalg` op.
class Hoister {
public:
  Hoister(linalg::LinalgOp op, cf::AssertOp check)
      : op(op), check(check), usesLoop(op.getNumLoops()) {}

  /// Finds what the check depends on. Fails if that cannot be computed outside
  /// the op.
  bool analyze();
  void rewrite(OpBuilder &b);

private:
  bool addToSlice(Value value);
  Value rebuild(OpBuilder &b, Value value);

  linalg::LinalgOp op;
  cf::AssertOp check;
  /// The blocks of `scf.if` ops around the check, the innermost first.
  SmallVector<Block *> branches;
  /// The values of the body that the check depends on.
  DenseSet<Value> slice;
  llvm::SmallBitVector usesLoop;
  /// The counters of the new loops.
  SmallVector<Value> point;
  IRMapping rebuilt;
};
} // namespace

/// Fails for a value that depends on an output, or on an op with effects or
/// regions.
bool Hoister::addToSlice(Value value) {
  if (!op->isAncestor(value.getParentBlock()->getParentOp()) ||
      !slice.insert(value).second)
    return true;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    OpOperand *operand = op.getMatchingOpOperand(argument);
    for (unsigned loop = 0; loop < usesLoop.size(); ++loop)
      if (op.getMatchingIndexingMap(operand).isFunctionOfDim(loop))
        usesLoop.set(loop);
    return op.isDpsInput(operand);
  }
  Operation *source = value.getDefiningOp();
  if (auto index = dyn_cast<linalg::IndexOp>(source))
    usesLoop.set(index.getDim());
  return source->getNumRegions() == 0 && isMemoryEffectFree(source) &&
         llvm::all_of(source->getOperands(),
                      [&](Value operand) { return addToSlice(operand); });
}

bool Hoister::analyze() {
  // An earlier assert may be what makes it safe to compute this one.
  cf::AssertOp first;
  op->walk([&](cf::AssertOp other) {
    first = other;
    return WalkResult::interrupt();
  });
  if (first != check || !op.hasPureTensorSemantics())
    return false;
  for (Block *block = check->getBlock(); block != op.getBlock();
       block = block->getParentOp()->getBlock()) {
    if (!isa<scf::IfOp>(block->getParentOp()))
      return false;
    branches.push_back(block);
  }
  return addToSlice(check.getArg()) &&
         llvm::all_of(branches, [&](Block *block) {
           return addToSlice(block->getParentOp()->getOperand(0));
         });
}

Value Hoister::rebuild(OpBuilder &b, Value value) {
  if (!slice.contains(value) || rebuilt.contains(value))
    return rebuilt.lookupOrDefault(value);
  if (auto index = value.getDefiningOp<linalg::IndexOp>()) {
    rebuilt.map(value, point[index.getDim()]);
  } else if (Operation *source = value.getDefiningOp()) {
    for (Value operand : source->getOperands())
      rebuild(b, operand);
    b.clone(*source, rebuilt);
  } else {
    OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(value));
    Value element = operand->get();
    SmallVector<Value> position;
    for (AffineExpr expr : op.getMatchingIndexingMap(operand).getResults())
      position.push_back(
          affine::expandAffineExpr(b, op.getLoc(), expr, point, {}));
    if (isa<TensorType>(element.getType()))
      element = tensor::ExtractOp::create(b, op.getLoc(), element, position);
    rebuilt.map(value, element);
  }
  return rebuilt.lookup(value);
}

void Hoister::rewrite(OpBuilder &b) {
  Location loc = check.getLoc();
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  Value zero = arith::ConstantIndexOp::create(b, loc, 0);
  Value one = arith::ConstantIndexOp::create(b, loc, 1);
  SmallVector<Value> trips =
      getValueOrCreateConstantIndexOp(b, loc, getLoopSizes(b, op));
  auto enterLoop = [&](Value end) {
    auto nest = scf::ForOp::create(b, loc, zero, end, one);
    b.setInsertionPointToStart(nest.getBody());
    return nest.getInductionVar();
  };
  // The check is the same in each iteration of the other loops, so it runs once
  // for them all, or not at all if one of them is empty.
  Value onceOrNever = one;
  for (auto [loop, count] : llvm::enumerate(trips))
    if (!usesLoop[loop])
      onceOrNever = b.createOrFold<arith::MinSIOp>(loc, onceOrNever, count);
  if (!isOneInteger(onceOrNever))
    enterLoop(onceOrNever);
  point.assign(usesLoop.size(), zero);
  for (unsigned loop : usesLoop.set_bits())
    point[loop] = enterLoop(trips[loop]);
  for (Block *block : llvm::reverse(branches)) {
    auto branch = cast<scf::IfOp>(block->getParentOp());
    bool isElse = block != branch.thenBlock();
    auto copy =
        scf::IfOp::create(b, loc, rebuild(b, branch.getCondition()), isElse);
    b.setInsertionPointToStart(isElse ? copy.elseBlock() : copy.thenBlock());
  }
  check.getArgMutable().assign(rebuild(b, check.getArg()));
  check->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
}

void hoistFromLinalg(OpBuilder &builder, cf::AssertOp check) {
  auto op = check->getParentOfType<linalg::LinalgOp>();
  if (!op)
    return;
  Hoister hoister(op, check);
  if (hoister.analyze())
    hoister.rewrite(builder);
}

} // namespace mlir::tad
