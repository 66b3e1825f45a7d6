// Unrolls vector transfers into rows or elements, in place of upstream:
//
//   %v = vector.transfer_read %x[%i, %j], %pad : vector<2x4xf64>
// -> for each row r:
//   %row = scf.if (%i + r < rows) { vector.transfer_read %x[%i + r, %j] }
//          else { vector.broadcast %pad }
//   %v = vector.insert %row, %v[r]
//
// Upstream's unrolling reads the mask of a transposed transfer in the vector's
// order of dimensions, though it is in the buffer's.
//
// Reproducer: Vector/transposed-mask.mlir
//
// If the only user of a read is a `vector.insert`, it unrolls straight into the
// destination, so rows that are out of bounds do not get the padding.
//
// Reproducer: Vector/inserted-read.mlir
//
// It loads a row of `i1` as packed bits, though a buffer has a byte for each.
//
// Reproducer: Vector/boolean-transfer.mlir

#include "Dialect/Workarounds/Vector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <utility>

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A row of a transfer, or one element.
struct Part {
  /// Where it is in the vector.
  SmallVector<int64_t> position;
  /// Where it is in the buffer.
  SmallVector<Value> indices;
  /// Whether it is transferred. Null if it always is.
  Value condition;
  /// The type, map, bounds and mask of a row's transfer. Null for an element.
  VectorType rowType;
  AffineMapAttr rowMap;
  ArrayAttr rowInBounds;
  Value rowMask;
};
} // namespace

/// Whether upstream lowers a transfer of one row of `op` correctly. If not,
/// each element is transferred by itself.
static bool canTransferRows(VectorTransferOpInterface op) {
  Type element = op.getVectorType().getElementType();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 8;
  // A mask lists the dimensions in the buffer's order.
  AffineMap map = compressUnusedDims(op.getPermutationMap());
  return bits >= 8 && llvm::isPowerOf2_32(bits) && map.getNumResults() > 0 &&
         (!op.getMask() ||
          map.getResults().back().isFunctionOfDim(map.getNumDims() - 1));
}

/// The row or the element at `position` in the vector of `op`.
static Part getPart(ImplicitLocOpBuilder &b, VectorTransferOpInterface op,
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
    maskPosition.push_back(0); // A rank-0 transfer's mask has one lane.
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
  bool byRows = canTransferRows(op);
  if ((byRows && type.getRank() == 1) ||
      llvm::is_contained(type.getScalableDims().drop_back(byRows), true))
    return failure();
  ArrayRef<int64_t> shape = type.getShape().drop_back(byRows);
  for (int64_t i : llvm::seq(ShapedType::getNumElements(shape)))
    transfer(getPart(b, op, delinearize(i, computeStrides(shape))));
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

void workarounds::populateTransferUnrollingPatterns(
    RewritePatternSet &patterns) {
  patterns.add(unrollRead);
  patterns.add(unrollWrite);
}
