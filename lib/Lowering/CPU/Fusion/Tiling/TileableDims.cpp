#include "TileableDims.h"

#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Fusion/Slicing.h"
#include "Lowering/CPU/Target.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace mlir::tad::cpu {

using CutList = SmallVector<Cut, 0>;

/// Calls `visit` with each tensor that `cut` divides, and the dimension.
static void forEachDivided(const Cut &cut,
                           function_ref<void(Value, int64_t)> visit) {
  for (auto [tensor, dim] : llvm::zip(cut.op->getOperands(), cut.operands))
    if (dim != Cut::uncut)
      visit(tensor, dim);
  for (auto [tensor, dim] : llvm::zip(cut.op->getResults(), cut.results))
    if (dim != Cut::uncut)
      visit(tensor, dim);
}

static void addCut(CutList &cuts, Operation *op, ArrayRef<int64_t> operands,
                   ArrayRef<int64_t> results) {
  Cut cut{op, llvm::to_vector<4>(operands), llvm::to_vector<4>(results), 0};
  cut.operands.resize(op->getNumOperands(), Cut::uncut);
  bool isDynamic = false;
  bool isEmpty = false;
  forEachDivided(cut, [&](Value tensor, int64_t dim) {
    int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(dim);
    isDynamic |= ShapedType::isDynamic(size);
    isEmpty |= size == 0;
    cut.rows = std::gcd(cut.rows, std::max<int64_t>(size, 0));
  });
  if (isEmpty || (isDynamic ? cut.rows != 0 : cut.rows < 2))
    return;
  if (isDynamic)
    cut.rows = ShapedType::kDynamic;
  cuts.push_back(std::move(cut));
}

/// The dimension that `loop` alone indexes. Nothing if it has other uses.
static std::optional<int64_t> findDimension(AffineMap map, unsigned loop) {
  int64_t found = Cut::uncut;
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    if (!expr.isFunctionOfDim(loop))
      continue;
    if (found != Cut::uncut || !isa<AffineDimExpr>(expr))
      return std::nullopt;
    found = static_cast<int64_t>(dim);
  }
  return found;
}

static void findCuts(CutList &cuts, linalg::GenericOp op) {
  if (!op.hasPureTensorSemantics() || !hasKernelForm(op) ||
      hasEffects(*op.getBody()))
    return;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // A contraction reads its weights again for each share.
  double mostShared = isContraction(op) ? 0.625 * cacheBytes : INFINITY;
  bool keepsOrder = isOrdered(op);
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    SmallVector<int64_t> dims;
    for (auto [operand, map] : llvm::zip_equal(op->getOperands(), maps))
      if (std::optional<int64_t> dim = findDimension(map, loop);
          dim && (dim != Cut::uncut || estimateBytes(operand) <= mostShared))
        dims.push_back(*dim);
    ArrayRef<int64_t> results = ArrayRef(dims).take_back(op.getNumResults());
    if (dims.size() == maps.size() &&
        !(keepsOrder && llvm::is_contained(results, Cut::uncut)))
      addCut(cuts, op, dims, results);
  }
}

/// A group of dimensions runs in step with its first that is not of size one.
static void findCuts(CutList &cuts, Operation *op,
                     ArrayRef<ReassociationIndices> groups,
                     RankedTensorType expanded) {
  for (auto [number, group] : llvm::enumerate(groups)) {
    auto dims = llvm::filter_to_vector(
        group, [&](int64_t dim) { return expanded.getDimSize(dim) != 1; });
    if (dims.empty() || (dims.size() > 1 && expanded.isDynamicDim(dims[0])))
      continue;
    auto merged = static_cast<int64_t>(number);
    if (isa<tensor::ExpandShapeOp>(op))
      addCut(cuts, op, merged, dims[0]);
    else
      addCut(cuts, op, dims[0], merged);
  }
}

/// Calls `visit` with each dimension that a slice takes all of, as numbered in
/// the whole tensor and in the slice.
template <typename SliceOp>
static void forEachWholeDim(SliceOp op, Value whole, Value part,
                            function_ref<void(int64_t, int64_t)> visit) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t own = 0;
  for (int64_t dim : llvm::seq<int64_t>(dropped.size())) {
    if (dropped[dim])
      continue;
    if (op.getStaticOffsets()[dim] == 0 && op.getStaticStrides()[dim] == 1 &&
        haveSameSize(whole, dim, part, own))
      visit(dim, own);
    ++own;
  }
}

static CutList findCuts(Operation *op) {
  CutList cuts;
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::GenericOp generic) { findCuts(cuts, generic); })
      .Case([&](tensor::ExpandShapeOp reshape) {
        findCuts(cuts, op, reshape.getReassociationIndices(),
                 reshape.getResultType());
      })
      .Case([&](tensor::CollapseShapeOp reshape) {
        findCuts(cuts, op, reshape.getReassociationIndices(),
                 reshape.getSrcType());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        forEachWholeDim(
            slice, slice.getSource(), slice.getResult(),
            [&](int64_t dim, int64_t own) { addCut(cuts, op, dim, own); });
      })
      .Case([&](tensor::InsertSliceOp slice) {
        forEachWholeDim(slice, slice.getDest(), slice.getSource(),
                        [&](int64_t dim, int64_t own) {
                          addCut(cuts, op, {own, dim}, dim);
                        });
      });
  return cuts;
}

Cuts::Cuts(Block &block) {
  llvm::IntEqClasses axes;
  DenseMap<std::pair<Value, int64_t>, unsigned> firstCuts;
  unsigned count = 0;
  for (Operation &op : block) {
    CutList found = findCuts(&op);
    for (Cut &cut : found) {
      cut.axis = count++;
      axes.grow(count);
      forEachDivided(cut, [&](Value tensor, int64_t dim) {
        // Unrelated ops share their zeros.
        if (!hasNoMemory(tensor))
          axes.join(
              cut.axis,
              firstCuts.try_emplace({tensor, dim}, cut.axis).first->second);
      });
    }
    if (!found.empty())
      cuts[&op] = std::move(found);
  }
  axes.compress();
  for (CutList &list : llvm::make_second_range(cuts))
    for (Cut &cut : list)
      cut.axis = axes[cut.axis];
}

ArrayRef<Cut> Cuts::get(Operation *op) const {
  auto found = cuts.find(op);
  return found == cuts.end() ? ArrayRef<Cut>() : found->second;
}

const Cut *Cuts::get(Operation *op, unsigned axis) const {
  auto along = llvm::make_filter_range(
      get(op), [&](const Cut &cut) { return cut.axis == axis; });
  return llvm::hasSingleElement(along) ? &*along.begin() : nullptr;
}

Operation *
cloneOnShare(OpBuilder &b, const Cut &cut, ValueRange parts,
             function_ref<std::pair<OpFoldResult, OpFoldResult>(Value, int64_t)>
                 getRange) {
  if (auto op = dyn_cast<linalg::GenericOp>(cut.op)) {
    SmallVector<OpFoldResult> starts(op.getNumLoops(), b.getIndexAttr(0));
    for (auto [operand, map, dim] : llvm::zip_equal(
             op->getOperands(), op.getIndexingMapsArray(), cut.operands))
      if (dim != Cut::uncut)
        starts[map.getDimPosition(dim)] = getRange(operand, dim).first;
    return cloneOnParts(b, op, parts, starts);
  }

  Location loc = cut.op->getLoc();
  Value result = cut.op->getResult(0);
  int64_t dim = cut.results[0];
  OpFoldResult size = getRange(result, dim).second;
  auto type = cast<RankedTensorType>(result.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape[dim] = getConstantIntValue(size).value_or(ShapedType::kDynamic);
  type = type.clone(shape);
  auto resize = [&](SmallVector<OpFoldResult> sizes, int64_t position) {
    sizes[position] = size;
    return sizes;
  };
  return TypeSwitch<Operation *, Operation *>(cut.op)
      .Case([&](tensor::ExpandShapeOp op) {
        return tensor::ExpandShapeOp::create(
            b, loc, type, parts[0], op.getReassociationIndices(),
            resize(op.getMixedOutputShape(), dim));
      })
      .Case([&](tensor::CollapseShapeOp op) {
        return tensor::CollapseShapeOp::create(b, loc, type, parts[0],
                                               op.getReassociationIndices());
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return tensor::ExtractSliceOp::create(
            b, loc, type, parts[0], op.getMixedOffsets(),
            resize(op.getMixedSizes(), cut.operands[0]), op.getMixedStrides());
      })
      .Case([&](tensor::InsertSliceOp op) {
        return tensor::InsertSliceOp::create(
            b, loc, parts[0], parts[1], op.getMixedOffsets(),
            resize(op.getMixedSizes(), dim), op.getMixedStrides());
      });
}

} // namespace mlir::tad::cpu
