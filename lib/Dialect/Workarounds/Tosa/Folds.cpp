// The folds of TOSA ops that run. Some must, since they make zero points
// constant, but others change values:
//
//   tosa.mul %x, 0.0             ->  0.0, even for an infinite %x
//   tosa.cast true : i1 to f32   ->  -1.0
//   tosa.mul 100, 100 : i8, i32  ->  16
//
// Float arithmetic is left to `simplify`, after it is lowered.
//
// Reproducer: Tosa/folds.mlir

#include "Dialect/Workarounds/Tosa.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::workarounds;

static bool hasSoundFold(Operation *op) {
  if (isa<tosa::ConcatOp, tosa::PadOp, tosa::ReduceAllOp, tosa::ReduceAnyOp,
          tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::ReduceProductOp,
          tosa::ReduceSumOp, tosa::ReshapeOp, tosa::ResizeOp, tosa::ReverseOp,
          tosa::SelectOp, tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(op))
    return true;
  if (!isa<tosa::AddOp, tosa::CastOp, tosa::MulOp, tosa::SubOp>(op))
    return false;
  // These make a constant of the result's type, even if that is dynamic.
  auto result = cast<TensorType>(op->getResult(0).getType());
  if (!result.hasStaticShape())
    return false;
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = result.getElementType();
  // A boolean is taken for a signed number of one bit.
  if (isa<tosa::CastOp>(op))
    return from.isIntOrFloat() && to.isIntOrFloat() && !from.isInteger(1) &&
           !to.isInteger(1);
  // A product that widens is taken at the narrow width.
  return from == to && to.isInteger();
}

/// The constant value of `operand`, or null if the fold must not see it. Folds
/// crash on a `dense_resource` or a quantized type, and that of `reshape` takes
/// a size of -1 literally.
static Attribute getConstantForFold(OpOperand &operand) {
  DenseElementsAttr constant;
  if (!matchPattern(operand.get(), m_Constant(&constant)) ||
      constant.getType() != operand.get().getType() ||
      (isa<tosa::ReshapeOp>(operand.getOwner()) && !constant.isSplat()))
    return {};
  return constant;
}

/// Makes `operand` a constant, if it is a tensor of one constant number.
static void foldScalarOperand(OpBuilder &builder, OpOperand &operand) {
  Operation *producer = operand.get().getDefiningOp();
  if (!isa_and_present<tensor::FromElementsOp, tensor::SplatOp>(producer) ||
      producer->getNumOperands() != 1)
    return;
  if (Attribute number = matchUniformConstant(producer->getOperand(0)))
    operand.set(arith::ConstantOp::create(
        builder, producer->getLoc(),
        DenseElementsAttr::get(cast<ShapedType>(operand.get().getType()),
                               number)));
}

void workarounds::foldTosaIfSound(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands())
    foldScalarOperand(rewriter, operand);
  if (isa<tosa::CastOp, tosa::IdentityOp>(op) &&
      getElementTypeOrSelf(op->getOperand(0)) ==
          getElementTypeOrSelf(op->getResult(0)))
    return replaceWithCast(rewriter, op, op->getOperand(0));

  auto isUnranked = llvm::IsaPred<UnrankedTensorType>;
  if (!hasSoundFold(op) || llvm::any_of(op->getOperandTypes(), isUnranked) ||
      llvm::any_of(op->getResultTypes(), isUnranked))
    return;
  SmallVector<OpFoldResult> results;
  // A fold in place gives no result.
  if (failed(
          op->fold(llvm::map_to_vector(op->getOpOperands(), getConstantForFold),
                   results)) ||
      results.empty())
    return;
  auto value = dyn_cast<Value>(results.front());
  if (!value)
    value = arith::ConstantOp::create(
        rewriter, op->getLoc(),
        cast<TypedAttr>(cast<Attribute>(results.front())));
  replaceWithCast(rewriter, op, value);
}
