// A row that is read by `tensor.extract_slice` gets its gradient through
// `tensor.insert_slice`, which is a row update in another form:
//
//   %old = tensor.extract_slice %g[%i, 0] [1, 3] [1, 1]
//   %new = arith.addf %old, %v
//   %r = tensor.insert_slice %new into %g[%i, 0] [1, 3] [1, 1]
//
// becomes
//
//   %r = tad.scatter_add %v into %g[%i]

#include "Sparsifier.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tad;

/// What `op` adds to its destination, if it is an addition.
static Value getAddend(tensor::InsertSliceOp op) {
  if (auto sum = op.getSource().getDefiningOp<arith::AddFOp>())
    for (unsigned side : {0, 1}) {
      auto old = sum->getOperand(side).getDefiningOp<tensor::ExtractSliceOp>();
      if (old && old.getSource() == op.getDest() &&
          old.isSameAs(op, isEqualConstantIntOrValue))
        return sum->getOperand(1 - side);
    }
  return isZero(op.getDest()) ? op.getSource() : Value();
}

/// Whether `offset` is computed from data or from an argument of the function.
/// An offset that a loop counts tends to visit every row, which is not sparse.
static bool isLookedUp(OpFoldResult offset) {
  llvm::SetVector<Value> pending;
  if (auto value = dyn_cast<Value>(offset))
    pending.insert(value);
  for (size_t i = 0; i < pending.size(); ++i) {
    Value value = pending[i];
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<tensor::ExtractOp>(op))
      return true;
    if (!op && !isa<FunctionOpInterface>(value.getParentBlock()->getParentOp()))
      return false;
    if (op && !isa<tensor::DimOp>(op))
      pending.insert_range(op->getOperands());
  }
  return llvm::any_of(pending, llvm::IsaPred<BlockArgument>);
}

/// The rows of the slice of `op` along `axis`.
static Value createIds(OpBuilder &builder, tensor::InsertSliceOp op,
                       int64_t axis, ArrayRef<OpFoldResult> sizes) {
  Location loc = op.getLoc();
  Value offset =
      getValueOrCreateConstantIndexOp(builder, loc, op.getMixedOffsets()[axis]);
  if (sizes.empty())
    return createFilled(builder, loc, {}, offset);
  Value stride =
      getValueOrCreateConstantIndexOp(builder, loc, op.getMixedStrides()[axis]);
  Value empty = createEmpty(builder, loc, sizes, builder.getIndexType());
  return createGeneric(
      builder, loc, {}, indexInOrder(empty),
      [&](OpBuilder &b, Location loc, ValueRange) {
        ArithBuilder arith(b, loc);
        return arith.add(offset, arith.mul(createPoint(b, loc, 1)[0], stride));
      });
}

bool tad::rewriteSliceUpdate(RewriterBase &rewriter, tensor::InsertSliceOp op,
                             bool isRequired) {
  Value values = getAddend(op);
  if (!values || !isFloatOrTensor(op.getType()))
    return false;

  RowUpdate update{values, nullptr, {}, {}};
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t kept = 0;
  for (int64_t dim : llvm::seq(op.getType().getRank())) {
    bool isWhole = !dropped[dim] && isZeroInteger(op.getMixedOffsets()[dim]) &&
                   isOneInteger(op.getMixedStrides()[dim]) &&
                   haveSameSize(values, kept, op.getDest(), dim);
    update.coordinates.push_back(isWhole ? kept : kIndexed);
    if (!isWhole && !dropped[dim])
      update.indexDims.push_back(kept);
    kept += !dropped[dim];
  }
  if (llvm::count(update.coordinates, kIndexed) != 1)
    return false;
  int64_t axis = update.getAxis();
  if (!isRequired && (axis != 0 || op.getStaticSizes()[axis] != 1 ||
                      !isLookedUp(op.getMixedOffsets()[axis])))
    return false;

  rewriter.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes;
  if (!update.indexDims.empty())
    sizes = {getSizes(rewriter, op.getLoc(), values)[update.indexDims[0]]};
  update.ids = createIds(rewriter, op, axis, sizes);
  rewriter.replaceAllUsesWith(
      op, createRowSum(rewriter, op.getLoc(), op.getDest(), update));
  return true;
}
