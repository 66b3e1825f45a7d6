// Ops that take a scalar to a tensor or back, in the forms that IREE compiles.

#include "Devices.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::tad;

/// IREE has no lowering for a splat with dynamic sizes.
void tad::lowerDynamicSplat(RewriterBase &rewriter, tensor::SplatOp op) {
  if (!hasDynamicShape(op.getType()))
    return;
  Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                        op.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), empty);
}

/// IREE miscompiles a `tensor.insert` in a loop. This form still bufferizes to
/// a store in place:
///
///   %old = tensor.extract_slice %t[%i] [1] [1]
///   %new = linalg.fill ins(%x) outs(%old)
///   tensor.insert_slice %new into %t[%i] [1] [1]
void tad::lowerInsertInLoop(RewriterBase &rewriter, tensor::InsertOp op) {
  RankedTensorType type = op.getType();
  if (!op->getParentOfType<LoopLikeOpInterface>() || hasNoElements(op) ||
      !type.getElementType().isSignlessIntOrFloat() || type.getEncoding())
    return;
  Location loc = op.getLoc();
  Slice element(rewriter, SmallVector<OpFoldResult>(type.getRank(),
                                                    rewriter.getIndexAttr(1)));
  // As constants, indices that are out of range would not verify.
  element.offsets.assign(op.getIndices().begin(), op.getIndices().end());
  Value filled =
      linalg::FillOp::create(rewriter, loc, op.getScalar(),
                             element.extract(rewriter, loc, op.getDest()))
          .getResult(0);
  rewriter.replaceOp(op, element.insert(rewriter, loc, filled, op.getDest()));
}

/// JAX writes the value of a pad in this way. IREE would compute it on the
/// device, and fails to schedule pads that wait for it.
///
///   %t = linalg.map { arith.sitofp } ins(dense<0> : tensor<i64>)
///   %x = tensor.extract %t[]
/// ->
///   %x = arith.sitofp 0
void tad::scalarizeConstantRead(RewriterBase &rewriter, tensor::ExtractOp op) {
  auto producer = op.getTensor().getDefiningOp<linalg::LinalgOp>();
  if (!producer || !op.getIndices().empty() || producer.getNumLoops() != 0 ||
      !isMemoryEffectFree(producer))
    return;
  SmallVector<OpOperand *> read = producer.getOpOperandsMatchingBBargs();
  llvm::erase_if(read, [&](OpOperand *operand) {
    return !producer.payloadUsesValueFromOperand(operand);
  });
  if (llvm::any_of(read, [](OpOperand *operand) {
        return !matchUniformConstant(operand->get());
      }))
    return;
  IRMapping copies;
  for (OpOperand *operand : read)
    copies.map(producer.getMatchingBlockArgument(operand),
               arith::ConstantOp::create(rewriter, op.getLoc(),
                                         matchUniformConstant(operand->get())));
  for (Operation &scalar : producer.getBlock()->without_terminator())
    rewriter.clone(scalar, copies);
  unsigned number = cast<OpResult>(Value(op.getTensor())).getResultNumber();
  rewriter.replaceOp(op, copies.lookupOrDefault(
                             producer.getBlock()->back().getOperand(number)));
}
