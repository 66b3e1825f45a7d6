// Reshapes of tensors that bufferize to ops that upstream cannot lower.

#include "Dialect/IR/Compatibility.h"
#include "Dialect/Workarounds/MemRef.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

/// `--convert-to-llvm` leaves a `memref.reshape` to dynamic sizes behind. Each
/// element is fetched by its position in row-major order:
///
///   tensor.reshape %x(%shape) : tensor<?xf64> to tensor<?x?xf64>
/// ->
///   linalg.generic { tensor.extract %x[%i * %columns + %j] }
///
/// Reproducer: MemRef/dynamic-reshape.mlir
void workarounds::gatherDynamicReshape(RewriterBase &rewriter,
                                       tensor::ReshapeOp op) {
  if (!hasDynamicShape(op.getType()) ||
      !isa<RankedTensorType>(op.getSource().getType()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto type = cast<RankedTensorType>(op.getType());
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    Value given = b.createOrFold<tensor::ExtractOp>(
        op.getShape(), ValueRange(arith::ConstantIndexOp::create(b, dim)));
    sizes.push_back(ShapedType::isStatic(size)
                        ? OpFoldResult(b.getIndexAttr(size))
                        : getValueOrCreateCastToIndexLike(
                              b, b.getLoc(), b.getIndexType(), given));
  }
  auto asValues = [&](ArrayRef<OpFoldResult> all) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), all);
  };
  SmallVector<Value> to = asValues(sizes);
  SmallVector<Value> from = asValues(getSizes(b, b.getLoc(), op.getSource()));
  auto read = [&](OpBuilder &b, Location loc, ValueRange) {
    Value flat = arith::ConstantIndexOp::create(b, loc, 0);
    for (auto [index, size] : llvm::zip(createPoint(b, loc, to.size()), to))
      flat = b.createOrFold<arith::AddIOp>(
          loc, b.createOrFold<arith::MulIOp>(loc, flat, size), index);
    SmallVector<Value> position(from.size());
    for (size_t dim : llvm::reverse(llvm::seq(from.size()))) {
      position[dim] = b.createOrFold<arith::RemUIOp>(loc, flat, from[dim]);
      flat = b.createOrFold<arith::DivUIOp>(loc, flat, from[dim]);
    }
    return tensor::ExtractOp::create(b, loc, op.getSource(), position);
  };
  Value empty = createEmpty(b, b.getLoc(), sizes, type.getElementType());
  rewriter.replaceOp(
      op, createGeneric(b, b.getLoc(), {}, indexInOrder(empty), read));
}

/// `--expand-strided-metadata` crashes on a split of one dimension into two
/// dynamic ones, and bufferization fails on a static size given as a value:
///
///   tensor.expand_shape %x [[0, 1]] output_shape [%rows, %columns]
/// ->
///   tensor.reshape %x(tensor.from_elements %rows, %columns)
///
/// Reproducer: MemRef/dynamic-expand-shape.mlir
void workarounds::convertDynamicExpandToReshape(RewriterBase &rewriter,
                                                tensor::ExpandShapeOp op) {
#if !TENSORAD_FIXED_IN(23)
  auto isAmbiguous = [&](const ReassociationIndices &group) {
    return llvm::count_if(group, [&](int64_t dim) {
             return op.getType().isDynamicDim(dim);
           }) > 1;
  };
  if (llvm::none_of(op.getReassociationIndices(), isAmbiguous) &&
      op.getOutputShape().size() <= op.getType().getNumDynamicDims())
    return;
  Value shape = tensor::FromElementsOp::create(
      rewriter, op->getLoc(),
      getValueOrCreateConstantIndexOp(rewriter, op->getLoc(),
                                      op.getMixedOutputShape()));
  rewriter.replaceOpWithNewOp<tensor::ReshapeOp>(op, op.getType(), op.getSrc(),
                                                 shape);
#endif
}
