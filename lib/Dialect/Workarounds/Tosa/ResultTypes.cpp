// A TOSA op may have a result type with more or fewer static sizes than its
// operands imply. Upstream's lowerings assume that it does not, and then fail
// or make invalid IR. The difference moves into a cast:
//
//   %y = tosa.transpose %x : (tensor<1x2xf32>) -> tensor<?x?xf32>
// ->
//   %t = tosa.transpose %x : (tensor<1x2xf32>) -> tensor<2x1xf32>
//   %y = tensor.cast %t : tensor<2x1xf32> to tensor<?x?xf32>
//
// Reproducer: Tosa/result-types.mlir

#include "Dialect/Workarounds/Tosa.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::tad::workarounds;

static bool isUnranked(Type type) { return isa<UnrankedTensorType>(type); }

/// Whether the lowering of `op` makes a result with no more static sizes than
/// its operands give.
static bool ignoresStatedSizes(Operation *op) {
  return isa<tosa::FFT2dOp, tosa::GatherOp, tosa::ReduceAllOp,
             tosa::ReduceAnyOp, tosa::ReduceProductOp, tosa::ReduceSumOp,
             tosa::ReverseOp, tosa::RFFT2dOp, tosa::TableOp, tosa::TransposeOp>(
      op);
}

static SmallVector<ShapedTypeComponents> inferShapes(Operation *op) {
  // Its lowering takes the batch from the values, even if the indices have it.
  if (auto gather = dyn_cast<tosa::GatherOp>(op)) {
    ArrayRef<int64_t> values = gather.getValues().getType().getShape();
    int64_t count =
        cast<TensorType>(gather.getIndices().getType()).getDimSize(1);
    return {
        ShapedTypeComponents(ArrayRef<int64_t>{values[0], count, values[2]})};
  }
  SmallVector<ShapedTypeComponents> shapes;
  auto infer = dyn_cast<InferShapedTypeOpInterface>(op);
  if (!infer || failed(infer.inferReturnTypeComponents(
                    op->getContext(), std::nullopt, op->getOperands(),
                    op->getDiscardableAttrDictionary(),
                    op->getPropertiesStorage(), op->getRegions(), shapes)))
    return {};
  return shapes;
}

void workarounds::inferTosaResultTypes(RewriterBase &rewriter, Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (auto cast = operand.get().getDefiningOp<tensor::CastOp>();
        cast && isUnranked(cast.getType()))
      operand.set(cast.getSource());
  if (llvm::any_of(op->getOperandTypes(), isUnranked))
    return;

  rewriter.setInsertionPointAfter(op);
  for (auto [result, shape] : llvm::zip(op->getResults(), inferShapes(op))) {
    auto stated = dyn_cast<TensorType>(result.getType());
    if (!stated || !shape.hasRank() ||
        !llvm::all_of(shape.getDims(), [](int64_t size) {
          return size >= 0 || ShapedType::isDynamic(size);
        }))
      continue;
    SmallVector<int64_t> sizes(shape.getDims());
    if (failed(verifyCompatibleShape(stated, stated.clone(sizes))))
      continue;
    if (stated.hasRank() && !ignoresStatedSizes(op))
      for (auto [size, known] : llvm::zip(sizes, stated.getShape()))
        if (ShapedType::isStatic(known))
          size = known;
    if (stated.clone(sizes) == stated)
      continue;
    result.setType(stated.clone(sizes));
    auto cast = tensor::CastOp::create(rewriter, op->getLoc(), stated, result);
    result.replaceAllUsesExcept(cast, cast);
  }
}
