// Unrolls vector transfers into rows or elements. Upstream's unrolling misreads
// the mask of a transposed transfer, and loses the padding of a read that is
// inserted into another vector. Its lowering of a row packs booleans into bits.

#include "Lowering/LLVM/LoopsToLLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tad {

namespace {
/// A row of a transfer, or one element.
struct Part {
  /// In the vector.
  SmallVector<int64_t> position;
  /// In the buffer.
  SmallVector<Value> indices;
  /// Whether it is transferred. Null if it always is.
  Value condition;
  /// Null for an element.
  VectorType rowType;
  AffineMapAttr rowMap;
  ArrayAttr rowInBounds;
  Value rowMask;
};
} // namespace

/// Whether upstream's lowering of one dimension is right for the last one.
static bool hasRows(VectorTransferOpInterface op) {
  Type element = op.getVectorType().getElementType();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 8;
  // A mask lists the dimensions in the buffer's order.
  AffineMap map = compressUnusedDims(op.getPermutationMap());
  return bits >= 8 && llvm::isPowerOf2_32(bits) && map.getNumResults() > 0 &&
         (!op.getMask() ||
          map.getResults().back().isFunctionOfDim(map.getNumDims() - 1));
}

static Part locate(ImplicitLocOpBuilder &b, VectorTransferOpInterface op,
                   ArrayRef<int64_t> position) {
  Part part;
  part.position.assign(position);
  part.indices = op.getIndices();
  auto require = [&](Value condition) {
    part.condition = part.condition
                         ? arith::AndIOp::create(b, part.condition, condition)
                         : condition;
  };
  AffineMap map = op.getPermutationMap();
  SmallVector<int64_t> maskPosition;
  for (auto [dim, index] : llvm::enumerate(part.indices)) {
    std::optional<unsigned> axis =
        map.getResultPosition(b.getAffineDimExpr(dim));
    if (!axis || *axis >= position.size())
      continue;
    maskPosition.push_back(position[*axis]);
    index = arith::AddIOp::create(
        b, index, arith::ConstantIndexOp::create(b, position[*axis]));
    if (!op.isDimInBounds(*axis))
      require(
          arith::CmpIOp::create(b, arith::CmpIPredicate::slt, index,
                                memref::DimOp::create(b, op.getBase(), dim)));
  }

  VectorType type = op.getVectorType();
  if (std::cmp_less(position.size(), type.getRank())) {
    part.rowType =
        VectorType::get(type.getShape().back(), type.getElementType(),
                        type.getScalableDims().back());
    part.rowMap = AffineMapAttr::get(map.getMinorSubMap(1));
    part.rowInBounds = b.getBoolArrayAttr(op.isDimInBounds(position.size()));
  } else if (maskPosition.empty()) {
    maskPosition.push_back(0); // No mask has rank 0.
  }
  if (Value mask = op.getMask()) {
    if (!maskPosition.empty())
      mask = vector::ExtractOp::create(b, mask, maskPosition);
    if (part.rowType)
      part.rowMask = mask;
    else
      require(mask);
  }
  return part;
}

/// Calls `transfer` for each part, unless upstream is to lower the op as it is.
static LogicalResult forEachPart(ImplicitLocOpBuilder &b,
                                 VectorTransferOpInterface op,
                                 function_ref<void(const Part &)> transfer) {
  VectorType type = op.getVectorType();
  auto buffer = dyn_cast<MemRefType>(op.getShapedType());
  if (!buffer || buffer.getElementType() != type.getElementType())
    return failure();
  bool byRows = hasRows(op);
  if ((byRows && type.getRank() == 1) ||
      llvm::is_contained(type.getScalableDims().drop_back(byRows), true))
    return failure();
  ArrayRef<int64_t> shape = type.getShape().drop_back(byRows);
  for (int64_t i : llvm::seq(ShapedType::getNumElements(shape)))
    transfer(locate(b, op, delinearize(i, computeStrides(shape))));
  return success();
}

static LogicalResult unrollRead(vector::TransferReadOp op,
                                PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value result;
  auto read = [&](const Part &part) {
    if (!result)
      result =
          vector::BroadcastOp::create(b, op.getVectorType(), op.getPadding());
    auto load = [&]() -> Value {
      if (!part.rowType)
        return memref::LoadOp::create(b, op.getBase(), part.indices);
      return vector::TransferReadOp::create(
          b, part.rowType, op.getBase(), part.indices, part.rowMap,
          op.getPadding(), part.rowMask, part.rowInBounds);
    };
    auto yieldLoaded = [&](OpBuilder &, Location) {
      scf::YieldOp::create(b, load());
    };
    auto yieldPadding = [&](OpBuilder &, Location) {
      Value padding = op.getPadding();
      if (part.rowType)
        padding = vector::BroadcastOp::create(b, part.rowType, padding);
      scf::YieldOp::create(b, padding);
    };
    Value value = part.condition ? scf::IfOp::create(b, part.condition,
                                                     yieldLoaded, yieldPadding)
                                       .getResult(0)
                                 : load();
    result = vector::InsertOp::create(b, value, result, part.position);
  };
  if (failed(forEachPart(b, op, read)))
    return failure();
  rewriter.replaceOp(op, result);
  return success();
}

static LogicalResult unrollWrite(vector::TransferWriteOp op,
                                 PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto write = [&](const Part &part) {
    OpBuilder::InsertionGuard guard(b);
    if (part.condition)
      b.setInsertionPointToStart(
          scf::IfOp::create(b, part.condition).thenBlock());
    Value value = vector::ExtractOp::create(b, op.getVector(), part.position);
    if (part.rowType)
      vector::TransferWriteOp::create(b, value, op.getBase(), part.indices,
                                      part.rowMap, part.rowMask,
                                      part.rowInBounds);
    else
      memref::StoreOp::create(b, value, op.getBase(), part.indices);
  };
  if (failed(forEachPart(b, op, write)))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

void addTransferExpansions(RewritePatternSet &patterns) {
  patterns.add(unrollRead);
  patterns.add(unrollWrite);
}

} // namespace mlir::tad
