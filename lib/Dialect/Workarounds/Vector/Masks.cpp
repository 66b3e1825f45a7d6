// Upstream lowers `vector.mask` round few ops, and for a maximum it fills the
// lanes that are off with the negative float nearest to 0, which beats every
// other negative one. Here a reduction gets the identity of its kind:
//
//   vector.mask %m { vector.reduction <maximumf>, %v }
// ->
//   vector.reduction <maximumf>, (arith.select %m, %v, -inf)
//
// A transfer or a gather takes the mask as its own operand.
//
// Reproducer: Vector/masked-reduction.mlir

#include "Dialect/Utils/Numbers.h"
#include "Dialect/Utils/Reductions.h"
#include "Dialect/Workarounds/Vector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;
using vector::CombiningKind;

Value workarounds::maskWithIdentity(ImplicitLocOpBuilder &b, Value input,
                                    Value mask, CombiningKind kind) {
  Value identity = createSplat(b, input.getType(),
                               getIdentity(kind, getElementTypeOrSelf(input)));
  return arith::SelectOp::create(b, mask, input, identity);
}

static void expandMask(vector::MaskOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value mask = op.getMask();
  auto maskInput = [&](auto reduction) {
    reduction->setOperand(
        0, workarounds::maskWithIdentity(b, reduction->getOperand(0), mask,
                                         reduction.getKind()));
    return true;
  };
  auto takeMask = [&](auto access) {
    if (access.getMask())
      mask = arith::AndIOp::create(b, mask, access.getMask());
    access.getMaskMutable().assign(mask);
    return true;
  };
  Block *body = op.getMaskBlock();
  if (!llvm::TypeSwitch<Operation *, bool>(&body->front())
           .Case<vector::ReductionOp, vector::MultiDimReductionOp>(maskInput)
           .Case<vector::TransferReadOp, vector::TransferWriteOp,
                 vector::GatherOp>(takeMask)
           .Default(op.isEmpty()))
    return;

  SmallVector<Value> results(body->getTerminator()->getOperands());
  if (!op.isEmpty())
    body->front().moveBefore(op);
  if (op.hasPassthru())
    results[0] =
        arith::SelectOp::create(b, op.getMask(), results[0], op.getPassthru());
  op.replaceAllUsesWith(results);
  op.erase();
}

void workarounds::expandVectorMasks(ModuleOp module) {
  module.walk(expandMask);
}
