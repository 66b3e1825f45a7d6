// A tensor of vectors, as a buffer of them becomes, has no rules. Its lanes
// become further dimensions:
//
//   %v = tensor.extract %t[%i] : tensor<?xvector<4xf32>>
// ->
//   %row = tensor.extract_slice %t[%i, 0] [1, 4] : tensor<?x4xf32>
//   %v = vector.transfer_read %row[%c0]

#include "Bridges.h"
#include "TensorBuilder.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

static bool holdsVectors(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor && hasTensorForm(tensor.getElementType());
}

static void retype(ValueRange values) {
  for (Value value : llvm::make_filter_range(values, holdsVectors)) {
    auto tensor = cast<RankedTensorType>(value.getType());
    auto vector = cast<VectorType>(tensor.getElementType());
    SmallVector<int64_t> shape(tensor.getShape());
    llvm::append_range(shape, vector.getShape());
    value.setType(tensor.clone(shape, vector.getElementType()));
  }
}

namespace {
/// The offsets, sizes and strides of a slice.
struct Window {
  SmallVector<OpFoldResult> offsets, sizes, strides;
};
} // namespace

/// What `op` reads or writes of `tensor`, which already has its lanes as
/// dimensions.
static Window getWindow(Builder &b, Operation *op, ValueRange index,
                        Value tensor) {
  Window window;
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op)) {
    window = {slice.getMixedOffsets(), slice.getMixedSizes(),
              slice.getMixedStrides()};
  } else {
    SmallVector<OpFoldResult> ones(index.size(), b.getIndexAttr(1));
    window = {getAsOpFoldResult(index), ones, ones};
  }
  for (int64_t lanes : cast<ShapedType>(tensor.getType())
                           .getShape()
                           .drop_front(window.offsets.size())) {
    window.offsets.push_back(b.getIndexAttr(0));
    window.sizes.push_back(b.getIndexAttr(lanes));
    window.strides.push_back(b.getIndexAttr(1));
  }
  return window;
}

/// What replaces the result of `op`, or null if its new types are enough.
static Value rebuild(Operation *op) {
  TensorBuilder b(op);
  auto read = [&](Value tensor, ValueRange index, Type type) -> Value {
    auto [offsets, sizes, strides] = getWindow(b, op, index, tensor);
    return tensor::ExtractSliceOp::create(b, cast<RankedTensorType>(type),
                                          tensor, offsets, sizes, strides);
  };
  auto write = [&](Value part, Value tensor, ValueRange index) -> Value {
    auto [offsets, sizes, strides] = getWindow(b, op, index, tensor);
    return tensor::InsertSliceOp::create(b, b.getTensor(part), tensor, offsets,
                                         sizes, strides);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::ExtractOp op) {
        return createVectorFromTensor(
            b, b.getLoc(),
            read(op.getTensor(), op.getIndices(), getTensorForm(op.getType())));
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return read(op.getSource(), {}, op.getType());
      })
      .Case([&](tensor::InsertOp op) {
        return write(op.getScalar(), op.getDest(), op.getIndices());
      })
      .Case([&](tensor::InsertSliceOp op) {
        return write(op.getSource(), op.getDest(), {});
      })
      .Case([&](linalg::FillOp op) {
        Value lanes = b.getTensor(op.value());
        int64_t added = cast<ShapedType>(op.output().getType()).getRank() -
                        cast<ShapedType>(lanes.getType()).getRank();
        return linalg::BroadcastOp::create(b, lanes, op.output(),
                                           llvm::to_vector(llvm::seq(added)))
            ->getResult(0);
      })
      .Default([](Operation *) { return Value(); });
}

bool tad::unpackVectorElements(Block &block) {
  SmallVector<Operation *> ops;
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::any_of(op->getOperands(), holdsVectors) ||
        llvm::any_of(op->getResults(), holdsVectors))
      ops.push_back(op);
  });
  auto isFromOutside = [&](Value value) {
    Operation *owner = value.getDefiningOp()
                           ? value.getDefiningOp()
                           : value.getParentBlock()->getParentOp();
    return holdsVectors(value) && !block.findAncestorOpInBlock(*owner);
  };
  auto canUnpack = [&](Operation *op) {
    return op != &block.back() &&
           llvm::none_of(op->getOperands(), isFromOutside) &&
           (op->hasTrait<OpTrait::ReturnLike>() ||
            isa<scf::ForOp, scf::WhileOp, scf::ConditionOp, scf::IfOp,
                scf::IndexSwitchOp, CheckpointOp, tensor::EmptyOp,
                tensor::CastOp, tensor::DimOp, tensor::ExtractOp,
                tensor::InsertOp, tensor::ExtractSliceOp, tensor::InsertSliceOp,
                linalg::FillOp>(op));
  };
  if (!llvm::all_of(ops, canUnpack))
    return false;
  for (Operation *op : ops) {
    retype(op->getResults());
    for (Region &region : op->getRegions())
      retype(region.getArguments());
    if (Value result = rebuild(op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }
  return !ops.empty();
}
