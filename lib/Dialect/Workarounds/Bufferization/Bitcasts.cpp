// Front ends with unsigned types emit `tensor.bitcast` and unrealized casts of
// tensors, and neither can be bufferized. The cast moves to the elements:
//
//   tensor.bitcast %x : tensor<2xi32> to tensor<2xf32>
// ->
//   linalg.generic ins(%x) { arith.bitcast %element : i32 to f32 }
//
// Reproducer: Bufferization/bitcast.mlir

#include "Dialect/Workarounds/Bufferization.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::tad;

/// Whether `op` gives the same bits another element type.
static bool isBitcast(Operation *op) {
  if (!isa<tensor::BitcastOp, UnrealizedConversionCastOp>(op) ||
      op->getNumOperands() != 1 || op->getNumResults() != 1)
    return false;
  auto from = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  auto to = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return from && to && from.getShape() == to.getShape() &&
         from.getElementType().isIntOrFloat() &&
         to.getElementType().isIntOrFloat() &&
         from.getElementTypeBitWidth() == to.getElementTypeBitWidth();
}

void workarounds::expandTensorBitcast(RewriterBase &rewriter, Operation *op) {
  if (!isBitcast(op))
    return;
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto convert = [&](OpBuilder &b, Location loc, ValueRange elements) {
    // `arith` takes only signless integers.
    auto signless = [&](Type any) -> Type {
      return any.isInteger() ? b.getIntegerType(any.getIntOrFloatBitWidth())
                             : any;
    };
    auto castSign = [&](Value value, Type to) {
      return value.getType() == to
                 ? value
                 : UnrealizedConversionCastOp::create(b, loc, to, value)
                       .getResult(0);
    };
    Value bits = castSign(elements[0], signless(elements[0].getType()));
    return castSign(b.createOrFold<arith::BitcastOp>(loc, signless(type), bits),
                    type);
  };
  rewriter.replaceOp(
      op, createMap(rewriter, op->getLoc(), op->getOperand(0), type, convert));
}
