// A load or a store of a vector becomes a transfer on the slice that it covers:
//
//   %v = vector.load %m[%i] : memref<?xf32>, vector<4xf32>
// ->
//   %window = tensor.extract_slice %contents[%i] [4] [1]
//   %v = vector.transfer_read %window[%c0]

#include "Contents.h"
#include "Lifter.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

/// Calls `access` with each lane of `op`, whether that is on, and its indices.
/// The lanes that are on have consecutive elements.
template <typename Op>
static void forEachLane(ImplicitLocOpBuilder &b, Op op,
                        function_ref<void(int64_t, Value, ValueRange)> access) {
  SmallVector<Value> index = op.getIndices();
  for (int64_t lane : llvm::seq(op.getVectorType().getNumElements())) {
    Value isOn = vector::ExtractOp::create(b, op.getMask(), lane);
    access(lane, isOn, index);
    Value step = arith::IndexCastUIOp::create(b, b.getIndexType(), isOn);
    index.back() = arith::AddIOp::create(b, index.back(), step);
  }
}

static void unroll(vector::ExpandLoadOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> lanes;
  forEachLane(b, op, [&](int64_t lane, Value isOn, ValueRange index) {
    Value other = vector::ExtractOp::create(b, op.getPassThru(), lane);
    auto branch = scf::IfOp::create(b, other.getType(), isOn,
                                    /*withElseRegion=*/true);
    lanes.push_back(branch.getResult(0));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    Value element = memref::LoadOp::create(b, op.getBase(), index);
    scf::YieldOp::create(b, element);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, other);
  });
  op->replaceAllUsesWith(
      vector::FromElementsOp::create(b, op.getVectorType(), lanes));
  op.erase();
}

static void unroll(vector::CompressStoreOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  forEachLane(b, op, [&](int64_t lane, Value isOn, ValueRange index) {
    Value element = vector::ExtractOp::create(b, op.getValueToStore(), lane);
    auto branch = scf::IfOp::create(b, isOn, /*withElseRegion=*/false);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    memref::StoreOp::create(b, element, op.getBase(), index);
  });
  op.erase();
}

void unrollCompressedAccesses(Operation *root) {
  root->walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<vector::ExpandLoadOp, vector::CompressStoreOp>([](auto access) {
          VectorType type = access.getVectorType();
          if (type.getRank() == 1 && !type.isScalable() &&
              !access.getIndices().empty())
            unroll(access);
        });
  });
}

/// What the ops that load and store vectors have in common. Its values are new.
struct Lifter::Transfer {
  View view;
  SmallVector<Value> index;
  VectorType type;
  AffineMap map;
  /// For each dimension of the vector: whether all its lanes are in bounds.
  SmallVector<bool> inBounds;
  Value mask;
};

std::optional<Lifter::Transfer> Lifter::matchTransfer(Operation *op) {
  auto match = [&](auto access, Value memref, VectorType type,
                   Value mask) -> std::optional<Transfer> {
    if (!isLifted(memref) || type.isScalable() ||
        getView(memref).getBuffer()->type.getElementType() !=
            type.getElementType())
      return std::nullopt;
    Transfer transfer{getView(memref),
                      lookUp(access.getIndices()),
                      type,
                      AffineMap(),
                      SmallVector<bool>(type.getRank(), true),
                      mask ? lookUp(mask) : Value()};
    if (auto given = dyn_cast<VectorTransferOpInterface>(op)) {
      transfer.map = given.getPermutationMap();
      transfer.inBounds = given.getInBoundsValues();
    } else if (size_t(type.getRank()) <= transfer.index.size()) {
      transfer.map = AffineMap::getMinorIdentityMap(
          transfer.index.size(), type.getRank(), b.getContext());
    } else {
      return std::nullopt;
    }
    return transfer;
  };
  return llvm::TypeSwitch<Operation *, std::optional<Transfer>>(op)
      .Case<vector::LoadOp, vector::StoreOp>([&](auto access) {
        return match(access, access.getBase(), access.getVectorType(), nullptr);
      })
      .Case<vector::MaskedLoadOp, vector::MaskedStoreOp, vector::TransferReadOp,
            vector::TransferWriteOp>([&](auto access) {
        return match(access, access.getBase(), access.getVectorType(),
                     access.getMask());
      })
      .Default([](Operation *) { return std::nullopt; });
}

/// Narrows the view of `transfer` to the elements that it may touch.
void Lifter::narrow(Transfer &transfer) {
  View &view = transfer.view;
  SmallVector<OpFoldResult> start(transfer.index.begin(), transfer.index.end());
  SmallVector<OpFoldResult> sizes(start.size(), b.getIndexAttr(1));
  for (auto [lane, expr] : llvm::enumerate(transfer.map.getResults())) {
    auto along = dyn_cast<AffineDimExpr>(expr);
    if (!along)
      continue;
    unsigned dim = along.getPosition();
    sizes[dim] = b.getIndexAttr(transfer.type.getDimSize(lane));
    // Under a mask, only the lanes that are on need be in bounds.
    if (transfer.inBounds[lane] && !transfer.mask)
      continue;
    transfer.inBounds[lane] = false;
    Value end = materialize(b, view.dims[dim].size);
    Value first = arith::MinSIOp::create(b, transfer.index[dim], end);
    Value left = arith::SubIOp::create(b, end, first);
    Value count = arith::MinSIOp::create(b, left, materialize(b, sizes[dim]));
    start[dim] = first;
    sizes[dim] = count;
  }
  view.offsets = getPosition(b, view, start);
  for (auto [dim, size] : llvm::zip_equal(view.dims, sizes))
    dim.size = size;
  transfer.index.assign(sizes.size(), materialize(b, b.getIndexAttr(0)));
}

bool Lifter::liftVectorAccess(Operation *op) {
  // These count elements in row-major order, on tensors as on such memrefs.
  if (isa<vector::GatherOp, vector::ScatterOp>(op)) {
    Value memref = op->getOperand(0);
    if (!isLifted(memref) ||
        !cast<MemRefType>(memref.getType()).getLayout().isIdentity())
      return false;
    SmallVector<Value> operands = lookUp(op->getOperands());
    operands[0] = read(memref);
    if (auto gather = dyn_cast<vector::GatherOp>(op))
      bind(gather.getResult(),
           Value(recreate(op, operands, gather.getType())->getResult(0)));
    else
      write(memref,
            recreate(op, operands, operands[0].getType())->getResult(0));
    return true;
  }

  std::optional<Transfer> transfer = matchTransfer(op);
  if (!transfer)
    return false;
  narrow(*transfer);
  const auto &[view, origin, type, map, inBounds, mask] = *transfer;
  Value window = extractView(b, view, getContents(view));
  if (op->getNumResults() == 0) {
    Value lanes =
        lookUp(isa<vector::MaskedStoreOp>(op) ? op->getOperands().back()
                                              : op->getOperand(0));
    window = vector::TransferWriteOp::create(b, lanes, window, origin,
                                             AffineMapAttr::get(map), mask,
                                             b.getBoolArrayAttr(inBounds))
                 .getResult();
    setContents(view, insertView(b, view, getContents(view), window));
    return true;
  }
  auto given = dyn_cast<vector::TransferReadOp>(op);
  Value padding = given ? lookUp(given.getPadding())
                        : createScalar(b, b.getLoc(), type.getElementType(), 0);
  Value lanes = vector::TransferReadOp::create(
      b, type, window, origin, AffineMapAttr::get(map), padding, mask,
      b.getBoolArrayAttr(inBounds));
  if (auto masked = dyn_cast<vector::MaskedLoadOp>(op))
    lanes =
        arith::SelectOp::create(b, mask, lanes, lookUp(masked.getPassThru()));
  bind(op->getResult(0), lanes);
  return true;
}

} // namespace mlir::tad::buffers
