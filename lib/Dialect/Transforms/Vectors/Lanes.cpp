// The `vector` ops that make lanes or move them, as ops on tensors.

#include "Bridges.h"
#include "TensorBuilder.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;
using namespace mlir::vector;

/// Zeros in the shape of `like`, which is a vector or a scalar.
static Value createZeroLanes(TensorBuilder &b, Value like) {
  Value zero = createScalar(b, b.getLoc(), getElementTypeOrSelf(like), 0);
  if (!isa<VectorType>(like.getType()))
    return zero;
  return createFilled(b, b.getLoc(), b.getShape(like), zero);
}

/// A tensor like the vector `like`, with `compute` of each lane's indices.
static Value generate(TensorBuilder &b, Value like,
                      function_ref<Value(OpBuilder &, ValueRange)> compute) {
  SmallVector<OpFoldResult> sizes = b.getShape(like);
  Value empty = createEmpty(b, b.getLoc(), sizes, getElementTypeOrSelf(like));
  return createGeneric(b, b.getLoc(), {}, indexInOrder(empty),
                       [&](OpBuilder &body, Location loc, ValueRange) {
                         return compute(body,
                                        createPoint(body, loc, sizes.size()));
                       });
}

static Value convertMask(TensorBuilder &b, Value mask,
                         ArrayRef<OpFoldResult> ends) {
  Location loc = b.getLoc();
  SmallVector<Value> limits = getValueOrCreateConstantIndexOp(b, loc, ends);
  // A mask of no dimensions has one limit too.
  Value zero = arith::ConstantIndexOp::create(b, 0);
  return generate(b, mask, [&](OpBuilder &body, ValueRange lane) {
    Value isOn;
    for (auto [dim, limit] : llvm::enumerate(limits)) {
      Value isBefore =
          arith::CmpIOp::create(body, loc, arith::CmpIPredicate::slt,
                                lane.empty() ? zero : lane[dim], limit);
      isOn = isOn ? arith::AndIOp::create(body, loc, isOn, isBefore) : isBefore;
    }
    return isOn;
  });
}

static Value convertBroadcast(TensorBuilder &b, BroadcastOp op) {
  Value source = b.getTensor(op.getSource());
  SmallVector<OpFoldResult> sizes = b.getShape(op), keptSizes;
  SmallVector<int64_t> keptDims;
  if (isa<TensorType>(source.getType())) {
    // A dimension of size 1 may be stretched, so it goes first.
    SmallVector<OpFoldResult> own = b.getShape(source);
    for (auto [dim, size] : llvm::enumerate(own)) {
      if (isOneInteger(size))
        continue;
      keptDims.push_back(sizes.size() - own.size() + dim);
      keptSizes.push_back(size);
    }
    if (keptSizes != own)
      source = createReshape(b, b.getLoc(), source, keptSizes);
  }
  return createBroadcast(b, b.getLoc(), source, sizes, keptDims);
}

/// The entry of `tensor` that has the leading indices `position`.
static Slice getEntry(TensorBuilder &b, Value tensor,
                      ArrayRef<OpFoldResult> position) {
  Slice slice(b, b.getShape(tensor));
  llvm::copy(position, slice.offsets.begin());
  std::fill_n(slice.sizes.begin(), position.size(), b.getIndexAttr(1));
  return slice;
}

static bool hasPoisonIndex(ArrayRef<OpFoldResult> position) {
  return llvm::any_of(position, [](OpFoldResult index) {
    return isConstantIntValue(index, ExtractOp::kPoisonIndex);
  });
}

static Value convertExtract(TensorBuilder &b, ExtractOp op) {
  SmallVector<OpFoldResult> position = op.getMixedPosition();
  if (hasPoisonIndex(position))
    return createZeroLanes(b, op);
  Value source = b.getTensor(op.getSource());
  if (!isa<VectorType>(op.getType()))
    return tensor::ExtractOp::create(
        b, source, getValueOrCreateConstantIndexOp(b, b.getLoc(), position));
  Slice entry = getEntry(b, source, position);
  return tensor::ExtractSliceOp::create(b, getTensorForm(op.getType()), source,
                                        entry.offsets, entry.sizes,
                                        entry.strides);
}

static Value convertInsert(TensorBuilder &b, InsertOp op) {
  SmallVector<OpFoldResult> position = op.getMixedPosition();
  if (hasPoisonIndex(position))
    return createZeroLanes(b, op);
  Value part = b.getTensor(op.getValueToStore());
  Value whole = b.getTensor(op.getDest());
  if (isa<TensorType>(part.getType()))
    return getEntry(b, whole, position).insert(b, b.getLoc(), part, whole);
  return tensor::InsertOp::create(
      b, part, whole, getValueOrCreateConstantIndexOp(b, b.getLoc(), position));
}

// Both verifiers allow only strides of 1.
static Value convertExtractSlice(TensorBuilder &b, ExtractStridedSliceOp op) {
  Slice slice(b, b.getShape(op));
  llvm::copy(getAsIndexOpFoldResult(b.getContext(),
                                    getI64SubArray(op.getOffsets(), 0, 0)),
             slice.offsets.begin());
  return slice.extract(b, b.getLoc(), b.getTensor(op.getSource()));
}

static Value convertInsertSlice(TensorBuilder &b, InsertStridedSliceOp op) {
  Value part = b.getTensor(op.getValueToStore());
  SmallVector<OpFoldResult> sizes = b.getShape(part);
  sizes.insert(sizes.begin(), op.getOffsets().size() - sizes.size(),
               b.getIndexAttr(1));
  Slice slice(b, sizes);
  slice.offsets = getAsIndexOpFoldResult(b.getContext(),
                                         getI64SubArray(op.getOffsets(), 0, 0));
  return slice.insert(b, b.getLoc(), part, b.getTensor(op.getDest()));
}

static Value convertShuffle(TensorBuilder &b, ShuffleOp op) {
  Location loc = b.getLoc();
  SmallVector<Value> sources = {b.getTensor(op.getV1()),
                                b.getTensor(op.getV2())};
  if (op.getV1VectorType().getRank() == 0)
    for (Value &source : sources)
      source = createReshape(b, loc, source, {b.getIndexAttr(1)});
  Value both = tensor::ConcatOp::create(b, 0, sources);
  // A lane that the mask leaves undefined takes the first entry.
  Value entries = arith::ConstantOp::create(
      b,
      b.getIndexTensorAttr(llvm::map_to_vector(op.getMask(), [](int64_t entry) {
        return std::max<int64_t>(entry, 0);
      })));
  return generate(b, op, [&](OpBuilder &body, SmallVector<Value> lane) {
    lane[0] = tensor::ExtractOp::create(body, loc, entries, lane[0]);
    return tensor::ExtractOp::create(body, loc, both, lane);
  });
}

/// The even or the odd lanes of the last dimension, which are as many as `half`
/// has.
static Slice getAlternateLanes(TensorBuilder &b, Value half, int64_t first) {
  SmallVector<OpFoldResult> sizes = b.getShape(half);
  if (sizes.empty())
    sizes.push_back(b.getIndexAttr(1));
  Slice slice(b, sizes);
  slice.offsets.back() = b.getIndexAttr(first);
  slice.strides.back() = b.getIndexAttr(2);
  return slice;
}

static Value convertInterleave(TensorBuilder &b, InterleaveOp op) {
  Value lanes = createZeroLanes(b, op);
  for (auto [first, half] : llvm::enumerate(op->getOperands()))
    lanes = getAlternateLanes(b, half, first)
                .insert(b, b.getLoc(), b.getTensor(half), lanes);
  return lanes;
}

static SmallVector<Value> convertDeinterleave(TensorBuilder &b,
                                              DeinterleaveOp op) {
  Value source = b.getTensor(op.getSource());
  return llvm::map_to_vector(op->getResults(), [&](OpResult half) {
    return getAlternateLanes(b, half, half.getResultNumber())
        .extract(b, b.getLoc(), source);
  });
}

static SmallVector<Value> convertToElements(TensorBuilder &b, ToElementsOp op) {
  Value flat = createReshape(b, b.getLoc(), b.getTensor(op.getSource()),
                             {b.getIndexAttr(op->getNumResults())});
  return llvm::map_to_vector(op->getResults(), [&](OpResult element) -> Value {
    Value index = arith::ConstantIndexOp::create(b, element.getResultNumber());
    return tensor::ExtractOp::create(b, flat, index);
  });
}

static Value convertConstant(TensorBuilder &b, arith::ConstantOp op) {
  auto lanes = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!lanes)
    return {};
  return arith::ConstantOp::create(b,
                                   lanes.reshape(getTensorForm(op.getType())));
}

SmallVector<Value> tad::convertLanes(TensorBuilder &b, Operation *op) {
  if (auto split = dyn_cast<DeinterleaveOp>(op))
    return convertDeinterleave(b, split);
  if (auto split = dyn_cast<ToElementsOp>(op))
    return convertToElements(b, split);
  Location loc = b.getLoc();
  auto getOperands = [&] {
    return llvm::map_to_vector(op->getOperands(),
                               [&](Value value) { return b.getTensor(value); });
  };
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](arith::ConstantOp op) { return convertConstant(b, op); })
          .Case([&](ub::PoisonOp op) { return createZeroLanes(b, op); })
          .Case([&](BroadcastOp op) { return convertBroadcast(b, op); })
          .Case([&](ExtractOp op) { return convertExtract(b, op); })
          .Case([&](InsertOp op) { return convertInsert(b, op); })
          .Case([&](ExtractStridedSliceOp op) {
            return convertExtractSlice(b, op);
          })
          .Case([&](InsertStridedSliceOp op) {
            return convertInsertSlice(b, op);
          })
          .Case([&](ShuffleOp op) { return convertShuffle(b, op); })
          .Case([&](InterleaveOp op) { return convertInterleave(b, op); })
          .Case([&](CreateMaskOp op) {
            return convertMask(b, op, getAsOpFoldResult(op.getOperands()));
          })
          .Case([&](ConstantMaskOp op) {
            return convertMask(
                b, op,
                getAsIndexOpFoldResult(b.getContext(), op.getMaskDimSizes()));
          })
          .Case([&](StepOp op) {
            return generate(b, op, [&](OpBuilder &body, ValueRange lane) {
              return getValueOrCreateCastToIndexLike(
                  body, loc, getElementTypeOrSelf(op.getType()), lane[0]);
            });
          })
          .Case([&](ShapeCastOp op) {
            return createReshape(b, loc, getOperands()[0], b.getShape(op));
          })
          .Case([&](TransposeOp op) {
            return createBroadcast(
                b, loc, getOperands()[0], b.getShape(op),
                invertPermutationVector(op.getPermutation()));
          })
          .Case([&](FromElementsOp op) {
            return tensor::FromElementsOp::create(
                b, getTensorForm(op.getType()), getOperands());
          })
          .Case([&](FMAOp op) {
            return math::FmaOp::create(b, getTensorForm(op.getType()),
                                       getOperands());
          })
          .Default(Value());
  return result ? SmallVector<Value>{result} : SmallVector<Value>();
}
