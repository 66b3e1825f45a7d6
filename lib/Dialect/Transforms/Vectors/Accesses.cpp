// Transfers, gathers and scatters as slices and element accesses of tensors.

#include "Bridges.h"
#include "TensorBuilder.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

static Value toIndex(TensorBuilder &b, OpFoldResult value) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
}

namespace {
/// The elements that a transfer covers. They form a tile, which has the
/// dimensions of the tensor that the vector moves along, in the tensor's order.
/// That is also the shape of the transfer's mask.
class Tile {
public:
  Tile(TensorBuilder &b, VectorTransferOpInterface op, bool isMasked);

  /// The tile, with `padding` where it hangs over the tensor's edge.
  Value read(Value padding);
  /// The tensor, with the part of `tile` that lies within it.
  Value write(Value tile);

  SmallVector<OpFoldResult> sizes;
  /// For each dimension of the tile, that of the vector.
  SmallVector<int64_t> vectorDims;

private:
  TensorBuilder &b;
  Value tensor;
  /// The part within bounds, in the tensor and in the tile.
  Slice inTensor, inTile;
};
} // namespace

Tile::Tile(TensorBuilder &b, VectorTransferOpInterface op, bool isMasked)
    : b(b), tensor(op.getBase()),
      inTensor(b, SmallVector<OpFoldResult>(op.getIndices().size(),
                                            b.getIndexAttr(1))),
      inTile(b, {}) {
  inTensor.offsets = getAsOpFoldResult(op.getIndices());
  SmallVector<OpFoldResult> partSizes;
  for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
    std::optional<unsigned> vectorDim =
        op.getPermutationMap().getResultPosition(b.getAffineDimExpr(dim));
    if (!vectorDim)
      continue;
    vectorDims.push_back(*vectorDim);
    sizes.push_back(b.getIndexAttr(op.getVectorType().getDimSize(*vectorDim)));
    inTensor.sizes[dim] = sizes.back();
    // Under a mask, only the lanes that are on need be within bounds.
    if (isMasked || !op.isDimInBounds(*vectorDim)) {
      Value end = toIndex(b, getSize(b, b.getLoc(), tensor, dim));
      Value start = b.createOrFold<arith::MinSIOp>(index, end);
      Value left = b.createOrFold<arith::SubIOp>(end, start);
      // The verifier refuses a constant offset at the end, even of no elements.
      if (!isZeroInteger(left))
        inTensor.offsets[dim] = getAsOpFoldResult(start);
      inTensor.sizes[dim] = getAsOpFoldResult(
          b.createOrFold<arith::MinSIOp>(left, toIndex(b, sizes.back())));
    }
    partSizes.push_back(inTensor.sizes[dim]);
  }
  inTile = Slice(b, partSizes);
}

Value Tile::read(Value padding) {
  Location loc = b.getLoc();
  if (llvm::any_of(inTile.sizes, isZeroInteger))
    return createFilled(b, loc, sizes, padding);
  auto type = RankedTensorType::get(decomposeMixedValues(inTile.sizes).first,
                                    padding.getType());
  Value part = tensor::ExtractSliceOp::create(b, type, tensor, inTensor.offsets,
                                              inTensor.sizes, inTensor.strides);
  if (inTile.sizes == sizes)
    return part;
  return inTile.insert(b, loc, part, createFilled(b, loc, sizes, padding));
}

Value Tile::write(Value tile) {
  if (llvm::any_of(inTile.sizes, isZeroInteger))
    return tensor;
  if (inTile.sizes != sizes)
    tile = inTile.extract(b, b.getLoc(), tile);
  return inTensor.insert(b, b.getLoc(), tile, tensor);
}

static bool isInOrder(ArrayRef<int64_t> dims, int64_t rank) {
  return llvm::equal(dims, llvm::seq(rank));
}

static Value convertRead(TensorBuilder &b, vector::TransferReadOp op) {
  Value mask = b.getMask(op.getMask());
  Value padding = b.getTensor(op.getPadding());
  Tile tile(b, op, bool(mask));
  Value lanes = tile.read(padding);
  if (mask) {
    Value paddings = createFilled(b, b.getLoc(), tile.sizes, padding);
    mask = createReshape(b, b.getLoc(), mask, tile.sizes);
    lanes = arith::SelectOp::create(b, mask, lanes, paddings);
  }
  if (isInOrder(tile.vectorDims, op.getVectorType().getRank()))
    return lanes;
  return createBroadcast(b, b.getLoc(), lanes, b.getShape(op), tile.vectorDims);
}

static Value convertWrite(TensorBuilder &b, vector::TransferWriteOp op) {
  Value lanes = b.getTensor(op.getVector());
  if (isBridge(op))
    return lanes;
  Value mask = b.getMask(op.getMask());
  Tile tile(b, op, bool(mask));
  if (!isInOrder(tile.vectorDims, op.getVectorType().getRank()))
    lanes = createBroadcast(b, b.getLoc(), lanes, tile.sizes,
                            invertPermutationVector(tile.vectorDims));
  if (mask) {
    Value old =
        tile.read(createScalar(b, b.getLoc(), getElementTypeOrSelf(lanes), 0));
    mask = createReshape(b, b.getLoc(), mask, tile.sizes);
    lanes = arith::SelectOp::create(b, mask, lanes, old);
  }
  return tile.write(lanes);
}

namespace {
/// What a gather or a scatter indexes: the elements of a tensor in order.
struct Elements {
  Elements(TensorBuilder &b, Value tensor, ValueRange offsets)
      : sizes(getSizes(b, b.getLoc(), tensor)),
        start(toIndex(b, b.getIndexAttr(0))) {
    Value count = toIndex(b, b.getIndexAttr(1));
    for (auto [offset, size] : llvm::zip_equal(offsets, sizes)) {
      Value extent = toIndex(b, size);
      start = b.createOrFold<arith::AddIOp>(
          b.createOrFold<arith::MulIOp>(start, extent), offset);
      count = b.createOrFold<arith::MulIOp>(count, extent);
    }
    flat = createReshape(b, b.getLoc(), tensor, getAsOpFoldResult(count));
  }

  Value getPosition(OpBuilder &b, Location loc, Value index) const {
    return arith::AddIOp::create(
        b, loc, start,
        getValueOrCreateCastToIndexLike(b, loc, b.getIndexType(), index));
  }

  SmallVector<OpFoldResult> sizes;
  Value start, flat;
};
} // namespace

/// Applies `access` to each lane that `mask` turns on, in order. It updates
/// `init`, given the lane and its position in `elements`.
static Value
forEachLane(TensorBuilder &b, const Elements &elements, Value indices,
            Value mask, Value init,
            function_ref<Value(OpBuilder &, ValueRange, Value, Value)> access) {
  auto visit = [&](OpBuilder &nested, Location loc, ValueRange lane,
                   ValueRange carried) -> SmallVector<Value> {
    auto ifOn = [&](OpBuilder &inner, Location) {
      Value index = tensor::ExtractOp::create(inner, loc, indices, lane);
      Value position = elements.getPosition(inner, loc, index);
      scf::YieldOp::create(inner, loc,
                           access(inner, lane, position, carried[0]));
    };
    auto ifOff = [&](OpBuilder &inner, Location) {
      scf::YieldOp::create(inner, loc, carried);
    };
    Value isOn = tensor::ExtractOp::create(nested, loc, mask, lane);
    return scf::IfOp::create(nested, loc, isOn, ifOn, ifOff).getResults();
  };
  return createLoopNest(b, b.getLoc(), b.getShape(mask), init, visit).front();
}

static Value convertGather(TensorBuilder &b, vector::GatherOp op) {
  Location loc = b.getLoc();
  Elements elements(b, op.getBase(), op.getOffsets());
  Value indices = b.getTensor(op.getIndices());
  Value mask = b.getMask(op.getMask());
  return forEachLane(
      b, elements, indices, mask, b.getTensor(op.getPassThru()),
      [&](OpBuilder &b, ValueRange lane, Value position, Value lanes) {
        Value read = tensor::ExtractOp::create(b, loc, elements.flat, position);
        return tensor::InsertOp::create(b, loc, read, lanes, lane);
      });
}

static Value convertScatter(TensorBuilder &b, vector::ScatterOp op) {
  Location loc = b.getLoc();
  Elements elements(b, op.getBase(), op.getOffsets());
  Value indices = b.getTensor(op.getIndices());
  Value lanes = b.getTensor(op.getValueToStore());
  Value written = forEachLane(
      b, elements, indices, b.getMask(op.getMask()), elements.flat,
      [&](OpBuilder &b, ValueRange lane, Value position, Value flat) {
        Value value = tensor::ExtractOp::create(b, loc, lanes, lane);
        return tensor::InsertOp::create(b, loc, value, flat, position);
      });
  return castTo(b, loc, createReshape(b, loc, written, elements.sizes),
                op.getBase().getType());
}

SmallVector<Value> tad::convertAccess(TensorBuilder &b, Operation *op) {
  using namespace vector;
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](TransferReadOp op) { return convertRead(b, op); })
          .Case([&](TransferWriteOp op) { return convertWrite(b, op); })
          .Case([&](GatherOp op) { return convertGather(b, op); })
          .Case([&](ScatterOp op) { return convertScatter(b, op); })
          .Default(Value());
  return result ? SmallVector<Value>{result} : SmallVector<Value>();
}
