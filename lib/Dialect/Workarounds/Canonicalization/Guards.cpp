// The conditions under which some of upstream's rewrites are sound. Each
// comment shows what the rewrite does where its condition does not hold.

#include "Dialect/Analysis/BitWidth.h"
#include "Dialect/IR/Compatibility.h"
#include "Dialect/Workarounds/Canonicalization.h"
#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tad;

/// Expressions with `mod`, `floordiv` or `ceildiv` are simplified wrongly in
/// several ways. This one becomes the constant 0:
///
///   affine.apply affine_map<()[a, s] -> ((a - a mod s) floordiv s)>
///
/// The pattern composes the maps of the operands too, so those are searched.
///
/// Reproducer: Canonicalization/affine-division.mlir
bool workarounds::composesNoDivision(Operation *op) {
  SetVector<Operation *> composed;
  composed.insert(op);
  for (size_t next = 0; next < composed.size(); ++next) {
    auto map = composed[next]->getAttrOfType<AffineMapAttr>("map");
    assert(map && "expected an affine.apply, min or max");
    if (!getDivisors(map.getValue().getResults()).empty())
      return false;
    for (Value operand : composed[next]->getOperands())
      if (auto source = operand.getDefiningOp<affine::AffineApplyOp>())
        composed.insert(source);
  }
  return true;
}

/// Two ops become one that keeps their flags, though it wraps where they did
/// not:
///
///   %p = arith.subi %a, %c5 overflow<nuw> : i8
///   %q = arith.addi %p, %c3 overflow<nuw> : i8
/// ->
///   %q = arith.addi %a, %c254 overflow<nuw> : i8
///
/// Reproducer: Canonicalization/overflow-flags.mlir
bool workarounds::hasNoOverflowFlags(Operation *op) {
  auto flagged = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return !flagged.hasNoSignedWrap() && !flagged.hasNoUnsignedWrap();
}

#if !TENSORAD_FIXED_IN(23)
static unsigned getWidth(Value value) {
  return getStorageBitWidth(getElementTypeOrSelf(value));
}

/// A cast to a narrow type and back is dropped, and with it the truncation.
/// Here `%low` is replaced by `%i`:
///
///   %byte = arith.index_castui %i : index to i8
///   %low = arith.index_castui %byte : i8 to index
///
/// Reproducer: Canonicalization/narrowing-cast.mlir
bool workarounds::castsThroughWideType(Operation *op) {
  return getWidth(op->getOperand(0)) >= getWidth(op->getResult(0));
}
#endif

/// In a `linalg.generic`, an op that only feeds an unused result is erased,
/// even if it has side effects, as this call may:
///
///   ^bb0(%element: f64, %running: f64):
///     %next = func.call @remember(%element, %running)
///     linalg.yield %next
///
/// Reproducer: Canonicalization/unused-cycle.mlir
bool workarounds::hasNoEffects(Operation *op) { return isMemoryEffectFree(op); }

/// A `linalg.generic` that yields its input is replaced by that input whenever
/// its maps are equal, even if they reach only a part of the output:
///
///   indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, i)>]
///
/// Reproducer: Canonicalization/diagonal-copy.mlir
bool workarounds::writesEachElementOnce(Operation *op) {
  auto generic = cast<linalg::GenericOp>(op);
  return llvm::all_of(generic.getDpsInitsMutable(), [&](OpOperand &init) {
    return isWrittenOnce(generic, init);
  });
}

/// The trip count comes out as 0, and the loop is erased, if the distance
/// between the bounds is negative as a signed number:
///
///   %end = arith.addi %begin, %c200 overflow<nuw> : i8
///   scf.for unsigned %i = %begin to %end step %c1 : i8
///
/// So a count of 0 is believed only if the bounds themselves show it. In MLIR
/// 23 the count also decides where the loop's values flow, for every pattern.
///
/// Reproducer: Canonicalization/trip-count.mlir
bool workarounds::hasRightTripCount(Operation *op) {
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

/// A branch between two tensors becomes a select. That is elementwise, so its
/// operands must have one shape, which those of the branch need not:
///
///   cf.cond_br %c, ^join(%a : tensor<?xf64>), ^join(%b : tensor<?xf64>)
/// ->
///   arith.select %c, %a, %b : tensor<?xf64>
///
/// Reproducer: Canonicalization/select-of-tensors.mlir
bool workarounds::hasStaticShapes(Operation *op) {
  return llvm::none_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                       [](Value value) {
                         return hasDynamicShape(value.getType()) ||
                                isa<UnrankedTensorType>(value.getType());
                       });
}

/// The fold casts `#ub.poison` to a number's attribute without a check, and
/// then crashes or makes a constant of stray memory:
///
///   %poison = ub.poison : f64
///   tensor.from_elements %three, %poison : tensor<2xf64>
///
/// Reproducer: Canonicalization/poison-element.mlir
bool workarounds::hasNoPoisonOperand(Operation *op) {
#if TENSORAD_FIXED_IN(23)
  return true;
#else
  return llvm::none_of(op->getOperands(), [](Value operand) {
    return operand.getDefiningOp<ub::PoisonOp>();
  });
#endif
}

/// A read that is out of range folds to some element. Upstream leaves such a
/// read undefined, but here it must last until its run-time check. This one
/// becomes `%b`:
///
///   %rows = tensor.from_elements %a, %a, %b, %b : tensor<2x2xf64>
///   tensor.extract %rows[%c0, %c2]
///
/// Reproducer: Canonicalization/extract-out-of-range.mlir
bool workarounds::readsInRange(Operation *op) {
  auto read = cast<tensor::ExtractOp>(op);
  // This folds only at the indices of the insertion, which is checked itself.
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

/// The size operands are paired with the dynamic dimensions of the result,
/// even if some of them give static ones. This result becomes 2x2:
///
///   tensor.expand_shape %x [[0, 1]] output_shape [%c2, %c3]
///       : tensor<?xf64> into tensor<2x?xf64>
///
/// Reproducer: Canonicalization/expand-shape-operands.mlir
bool workarounds::listsOnlyDynamicSizes(Operation *op) {
#if TENSORAD_FIXED_IN(23)
  return true;
#else
  auto expand = cast<tensor::ExpandShapeOp>(op);
  return expand.getStaticOutputShape() == expand.getResultType().getShape();
#endif
}
