// IREE fuses a slice into the kernel that accumulates into it, and then cannot
// compile that kernel. So the slice is added afterwards:
//
//   %y = linalg.matmul ins(%a, %b) outs(%slice)
// ->
//   %sum = linalg.matmul ins(%a, %b) outs(%zeros)
//   %y = arith.addf %slice, %sum
//
// The phases of a strided convolution's gradient start from slices that are
// still zero, and need no addition.

#include "Devices.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

Operation *tad::matchSum(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumDpsInits() != 1)
    return nullptr;
  Value running = op.getRegionOutputArgs().front();
  Operation *sum = op.getBlock()->back().getOperand(0).getDefiningOp();
  if (!sum || !running.hasOneUse() || *running.user_begin() != sum)
    return nullptr;
  bool isSum = isa<arith::AddFOp>(sum) ||
               (isa<arith::SubFOp>(sum) && sum->getOperand(0) == running);
  return isSum && isa<FloatType>(running.getType()) ? sum : nullptr;
}

/// Whether the two slices take different classes of positions along some
/// dimension, as the even and the odd rows are.
static bool areInterleaved(OffsetSizeAndStrideOpInterface a,
                           OffsetSizeAndStrideOpInterface b) {
  return llvm::any_of(llvm::seq(a.getStaticStrides().size()), [&](size_t dim) {
    int64_t stride = a.getStaticStrides()[dim];
    int64_t first = a.getStaticOffsets()[dim];
    int64_t second = b.getStaticOffsets()[dim];
    return stride > 1 && stride == b.getStaticStrides()[dim] && first >= 0 &&
           second >= 0 && first % stride != second % stride;
  });
}

static bool holdsZeros(tensor::ExtractSliceOp slice) {
  Value source = slice.getSource();
  while (auto update = source.getDefiningOp<tensor::InsertSliceOp>()) {
    if (!areInterleaved(slice, update))
      return false;
    source = update.getDest();
  }
  return isZero(source);
}

/// The slice that `value` is, perhaps reshaped or transposed for a named op.
static tensor::ExtractSliceOp findSlice(Value value) {
  while (isa_and_nonnull<tensor::ExpandShapeOp, tensor::CollapseShapeOp,
                         tensor::CastOp, linalg::TransposeOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value.getDefiningOp<tensor::ExtractSliceOp>();
}

void tad::detachSumFromSlice(RewriterBase &rewriter, linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || !matchSum(op))
    return;
  Value init = op.getDpsInits().front();
  tensor::ExtractSliceOp slice = findSlice(init);
  if (!slice)
    return;
  Location loc = op.getLoc();
  op.setDpsInitOperand(0, createZerosLike(rewriter, loc, init));
  if (holdsZeros(slice))
    return;
  rewriter.setInsertionPointAfter(op);
  Value sum = op->getResult(0);
  Value empty = createEmpty(rewriter, loc, getSizes(rewriter, loc, init),
                            getElementTypeOrSelf(init));
  Value total = createGeneric(
      rewriter, loc, {indexInOrder(init), indexInOrder(sum)},
      indexInOrder(empty), [](OpBuilder &b, Location loc, ValueRange terms) {
        return createSum(b, loc, terms[0], terms[1]);
      });
  rewriter.replaceAllUsesExcept(sum, total, total.getDefiningOp());
}
