#include "TileableDims.h"

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Fusion/FusionPass.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Fusion/Slicing.h"
#include "Lowering/CPU/Target.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numeric>

namespace mlir::tad::cpu {

using DimList = SmallVector<TileableDim, 0>;
static constexpr int64_t untiled = TileableDim::untiled;

/// Calls `visit` with each tensor that `tileable` tiles, and its dimension.
static void forEachTiledTensor(const TileableDim &tileable,
                               function_ref<void(Value, int64_t)> visit) {
  Operation *op = tileable.op;
  for (auto [tensor, dim] :
       llvm::zip_equal(op->getOperands(), tileable.operandDims))
    if (dim != untiled)
      visit(tensor, dim);
  for (auto [tensor, dim] :
       llvm::zip_equal(op->getResults(), tileable.resultDims))
    if (dim != untiled)
      visit(tensor, dim);
}

/// Adds a dimension to `list` if its sizes are all dynamic, or are all static
/// and divide into two parts or more. Operands past `operandDims` are untiled.
static void addDim(DimList &list, Operation *op, ArrayRef<int64_t> operandDims,
                   ArrayRef<int64_t> resultDims) {
  TileableDim tileable{op, llvm::to_vector<4>(operandDims),
                       llvm::to_vector<4>(resultDims), /*extent=*/0};
  tileable.operandDims.resize(op->getNumOperands(), untiled);
  bool isDynamic = false;
  bool isEmpty = false;
  forEachTiledTensor(tileable, [&](Value tensor, int64_t dim) {
    int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(dim);
    isDynamic |= ShapedType::isDynamic(size);
    isEmpty |= size == 0;
    tileable.extent = std::gcd(tileable.extent, std::max<int64_t>(size, 0));
  });
  if (isEmpty || (isDynamic ? tileable.extent != 0 : tileable.extent < 2))
    return;
  if (isDynamic)
    tileable.extent = ShapedType::kDynamic;
  list.push_back(std::move(tileable));
}

/// The result of `map` that is `loop`, or `untiled` if none depends on it.
/// Nothing if a tile of the loop is no plain slice, as for a window or a
/// diagonal.
static std::optional<int64_t> findDimOfLoop(AffineMap map, unsigned loop) {
  int64_t found = untiled;
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    if (!expr.isFunctionOfDim(loop))
      continue;
    if (found != untiled || !isa<AffineDimExpr>(expr))
      return std::nullopt;
    found = static_cast<int64_t>(dim);
  }
  return found;
}

static void findDims(DimList &list, linalg::GenericOp op) {
  if (!isPrepared(op) || hasEffects(*op.getBody()))
    return;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // A contraction reads its untiled operand, such as the weights, again for
  // each tile, so that has to stay in the cache beside the tiles.
  double maxUntiledBytes = isContraction(op) ? 0.625 * cacheBytes : INFINITY;
  // Tiling a reduction loop moves it outwards, which reorders the reduction.
  bool mayTileReduction = !isOrdered(op);
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    SmallVector<int64_t> dims;
    for (auto [operand, map] : llvm::zip_equal(op->getOperands(), maps))
      if (std::optional<int64_t> dim = findDimOfLoop(map, loop);
          dim && (dim != untiled || estimateBytes(operand) <= maxUntiledBytes))
        dims.push_back(*dim);
    if (dims.size() != maps.size())
      continue;
    ArrayRef<int64_t> resultDims = ArrayRef(dims).take_back(op.getNumResults());
    if (mayTileReduction || !llvm::is_contained(resultDims, untiled))
      addDim(list, op, dims, resultDims);
  }
}

/// Across a reshape, a tile of a merged dimension is a tile of the outermost of
/// the dimensions that it merges, leaving aside those of size one.
static void findDims(DimList &list, Operation *op,
                     ArrayRef<ReassociationIndices> groups,
                     RankedTensorType expanded) {
  for (auto [number, group] : llvm::enumerate(groups)) {
    auto dims = llvm::filter_to_vector(
        group, [&](int64_t dim) { return expanded.getDimSize(dim) != 1; });
    if (dims.empty() || (dims.size() > 1 && expanded.isDynamicDim(dims[0])))
      continue;
    auto merged = static_cast<int64_t>(number);
    if (isa<tensor::ExpandShapeOp>(op))
      addDim(list, op, merged, dims[0]);
    else
      addDim(list, op, dims[0], merged);
  }
}

/// Calls `visit` with each dimension of `whole` that `slice` has all of, and
/// with its number in `slice`, which may have a lower rank.
template <typename SliceOp>
static void forEachUnslicedDim(SliceOp op, Value whole, Value slice,
                               function_ref<void(int64_t, int64_t)> visit) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t sliceDim = 0;
  for (int64_t dim : llvm::seq<int64_t>(dropped.size())) {
    if (dropped[dim])
      continue;
    if (op.getStaticOffsets()[dim] == 0 && op.getStaticStrides()[dim] == 1 &&
        haveSameSize(whole, dim, slice, sliceDim))
      visit(dim, sliceDim);
    ++sliceDim;
  }
}

/// Whether `op` updates a tensor that a loop carries. That is done in place,
/// where a loop over tiles would copy all of it on each trip.
static bool updatesCarriedTensor(tensor::InsertSliceOp op) {
  constexpr int maxChain = 32;
  Value dest = op.getDest();
  for (int step = 0; step < maxChain &&
                     isa_and_present<tensor::InsertSliceOp, tensor::InsertOp>(
                         dest.getDefiningOp());
       ++step)
    dest = dest.getDefiningOp()->getOperand(1);
  return isa<BlockArgument>(dest) &&
         isa<LoopLikeOpInterface>(dest.getParentBlock()->getParentOp());
}

static DimList findDims(Operation *op) {
  DimList list;
  if (op->getNumResults() == 1 && !isKernelTensor(op->getResult(0).getType()))
    return list;
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::GenericOp generic) { findDims(list, generic); })
      .Case([&](tensor::ExpandShapeOp reshape) {
        findDims(list, op, reshape.getReassociationIndices(),
                 reshape.getResultType());
      })
      .Case([&](tensor::CollapseShapeOp reshape) {
        findDims(list, op, reshape.getReassociationIndices(),
                 reshape.getSrcType());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        forEachUnslicedDim(slice, slice.getSource(), slice.getResult(),
                           [&](int64_t dim, int64_t sliceDim) {
                             addDim(list, op, dim, sliceDim);
                           });
      })
      .Case([&](tensor::InsertSliceOp slice) {
        if (updatesCarriedTensor(slice))
          return;
        forEachUnslicedDim(slice, slice.getDest(), slice.getSource(),
                           [&](int64_t dim, int64_t sliceDim) {
                             addDim(list, op, {sliceDim, dim}, dim);
                           });
      });
  return list;
}

TileableDims::TileableDims(Block &block) {
  // Each dimension starts on an axis of its own, and is joined to the first one
  // that tiles one of its tensors in the same way.
  llvm::IntEqClasses axes;
  DenseMap<std::pair<Value, int64_t>, unsigned> firstAxis;
  unsigned count = 0;
  for (Operation &op : block) {
    DimList list = findDims(&op);
    for (TileableDim &tileable : list) {
      tileable.axis = count++;
      axes.grow(count);
      forEachTiledTensor(tileable, [&](Value tensor, int64_t dim) {
        // After CSE, unrelated ops share their `tensor.empty` and their zeros.
        if (!hasNoMemory(tensor))
          axes.join(tileable.axis,
                    firstAxis.try_emplace({tensor, dim}, tileable.axis)
                        .first->second);
      });
    }
    if (!list.empty())
      dimsOf[&op] = std::move(list);
  }
  axes.compress();
  for (DimList &list : llvm::make_second_range(dimsOf))
    for (TileableDim &tileable : list)
      tileable.axis = axes[tileable.axis];
}

ArrayRef<TileableDim> TileableDims::get(Operation *op) const {
  auto found = dimsOf.find(op);
  return found == dimsOf.end() ? ArrayRef<TileableDim>() : found->second;
}

const TileableDim *TileableDims::get(Operation *op, unsigned axis) const {
  auto onAxis = llvm::make_filter_range(
      get(op), [&](const TileableDim &dim) { return dim.axis == axis; });
  return llvm::hasSingleElement(onAxis) ? &*onAxis.begin() : nullptr;
}

unsigned getLoop(const TileableDim &tileable) {
  auto op = cast<linalg::GenericOp>(tileable.op);
  for (auto [map, dim] :
       llvm::zip_equal(op.getIndexingMapsArray(), tileable.operandDims))
    if (dim != untiled)
      return map.getDimPosition(dim);
  llvm_unreachable("each loop of a generic indexes an operand");
}

Operation *cloneOnTile(OpBuilder &b, const TileableDim &tileable,
                       ValueRange operands,
                       function_ref<TileRange(Value, int64_t)> getRange) {
  assert(operands.size() == tileable.operandDims.size() &&
         "expected a tile of each operand");
  if (auto op = dyn_cast<linalg::GenericOp>(tileable.op)) {
    SmallVector<OpFoldResult> offsets(op.getNumLoops(), b.getIndexAttr(0));
    OpFoldResult &offset = offsets[getLoop(tileable)];
    for (auto [operand, dim] :
         llvm::zip_equal(op->getOperands(), tileable.operandDims))
      if (dim != untiled)
        offset = getRange(operand, dim).offset;
    return cloneOnSlices(b, op, operands, offsets);
  }

  // The other ops state their sizes, of which one becomes that of the tile.
  Location loc = tileable.op->getLoc();
  Value result = tileable.op->getResult(0);
  int64_t dim = tileable.resultDims[0];
  OpFoldResult size = getRange(result, dim).size;
  auto type = cast<RankedTensorType>(result.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape[dim] = getConstantIntValue(size).value_or(ShapedType::kDynamic);
  type = type.clone(shape);
  auto resize = [&](SmallVector<OpFoldResult> sizes, int64_t position) {
    sizes[position] = size;
    return sizes;
  };
  return TypeSwitch<Operation *, Operation *>(tileable.op)
      .Case([&](tensor::ExpandShapeOp op) {
        return tensor::ExpandShapeOp::create(
            b, loc, type, operands[0], op.getReassociationIndices(),
            resize(op.getMixedOutputShape(), dim));
      })
      .Case([&](tensor::CollapseShapeOp op) {
        return tensor::CollapseShapeOp::create(b, loc, type, operands[0],
                                               op.getReassociationIndices());
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return tensor::ExtractSliceOp::create(
            b, loc, type, operands[0], op.getMixedOffsets(),
            resize(op.getMixedSizes(), tileable.operandDims[0]),
            op.getMixedStrides());
      })
      .Case([&](tensor::InsertSliceOp op) {
        return tensor::InsertSliceOp::create(
            b, loc, operands[0], operands[1], op.getMixedOffsets(),
            resize(op.getMixedSizes(), dim), op.getMixedStrides());
      });
}

} // namespace mlir::tad::cpu
