#include "Dialect/Workarounds/Canonicalization.h"
#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::composesNoDivision(Operation *op) {
  SetVector<Operation *> composed;
  composed.insert(op);
  for (size_t next = 0; next < composed.size(); ++next) {
    AffineMap map =
        composed[next]->getAttrOfType<AffineMapAttr>("map").getValue();
    if (!getDivisors(map.getResults()).empty())
      return false;
    for (Value operand : composed[next]->getOperands())
      if (auto source = operand.getDefiningOp<affine::AffineApplyOp>())
        composed.insert(source);
  }
  return true;
}

bool tad::hasNoOverflowFlags(Operation *op) {
  auto flagged = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return !flagged.hasNoSignedWrap() && !flagged.hasNoUnsignedWrap();
}

static unsigned getWidth(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

bool tad::castsThroughWideType(Operation *op) {
  return getWidth(op->getOperand(0)) >= getWidth(op->getResult(0));
}

bool tad::hasNoEffects(Operation *op) { return isMemoryEffectFree(op); }

bool tad::writesEachElementOnce(Operation *op) {
  auto generic = cast<linalg::GenericOp>(op);
  return llvm::all_of(generic.getDpsInitsMutable(), [&](OpOperand &init) {
    return isWrittenOnce(generic, init);
  });
}

bool tad::hasRightTripCount(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (!trips || !trips->isZero() ||
      loop.getLowerBound() == loop.getUpperBound())
    return true;
  APInt begin, end;
  return matchPattern(loop.getLowerBound(), m_ConstantInt(&begin)) &&
         matchPattern(loop.getUpperBound(), m_ConstantInt(&end)) &&
         (loop.getUnsignedCmp() ? end.ule(begin) : end.sle(begin));
}

bool tad::hasStaticShapes(Operation *op) {
  return llvm::none_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                       [](Value value) {
                         return hasDynamicShape(value.getType()) ||
                                isa<UnrankedTensorType>(value.getType());
                       });
}

bool tad::hasNoPoisonOperand(Operation *op) {
  return llvm::none_of(op->getOperands(), [](Value operand) {
    return operand.getDefiningOp<ub::PoisonOp>();
  });
}

bool tad::readsInRange(Operation *op) {
  auto read = cast<tensor::ExtractOp>(op);
  // The write has a check of its own.
  if (read.getTensor().getDefiningOp<tensor::InsertOp>())
    return true;
  return llvm::all_of(
      llvm::zip_equal(read.getIndices(), read.getTensor().getType().getShape()),
      [](auto dim) {
        auto [index, size] = dim;
        int64_t position = getConstantIntValue(index).value_or(-1);
        return position >= 0 && position < size;
      });
}

bool tad::listsOnlyDynamicSizes(Operation *op) {
  auto expand = cast<tensor::ExpandShapeOp>(op);
  return expand.getStaticOutputShape() == expand.getResultType().getShape();
}
