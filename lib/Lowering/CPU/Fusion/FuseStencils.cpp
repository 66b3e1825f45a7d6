// The gradient of a stencil is a stack of insertions that each cover nearly all
// of a tensor, and would each take a pass over memory. This computes the top of
// such a stack in one pass:
//
//   top[i] = inside(i) ? source[i - offset] : below[i]
//
// Cheap producers are computed again at each offset. Only loads are guarded, so
// outside its slice a source is computed from zeros, and then not selected.

#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Bodies.h"
#include "Lowering/CPU/Kernels/Index.h"
#include "Steps.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {

using OpSet = DenseSet<Operation *>;

/// `getSize` makes a new `tensor.dim` each time, so that one size has many
/// values. This picks the same one for them all.
static Index getRepresentative(Value symbol) {
  if (auto query = symbol.getDefiningOp<tensor::DimOp>();
      query && query.getConstantIndex())
    for (Operation *user : query.getSource().getUsers())
      if (auto other = dyn_cast<tensor::DimOp>(user);
          other && other.getConstantIndex() == query.getConstantIndex())
        return Index::symbol(other);
  return Index::symbol(symbol);
}

/// For comparing only: the result may use values that come later.
static Index toIndex(OpFoldResult size) {
  if (auto value = dyn_cast<Value>(size))
    return Index::of(value).substitute(getRepresentative);
  return *getConstantIntValue(size);
}

/// Whether `op` takes a box at a known place, and keeps every dimension.
static bool isShift(OffsetSizeAndStrideOpInterface op, RankedTensorType part) {
  return op.hasUnitStride() && op.getOffsets().empty() &&
         op.getStaticSizes() == part.getShape() &&
         !llvm::is_contained(part.getShape(), 1);
}

static bool isShift(Operation *op) {
  auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op);
  return slice && isShift(slice, slice.getType());
}

static bool coversMost(Operation *op) {
  auto insertion = dyn_cast_if_present<tensor::InsertSliceOp>(op);
  if (!insertion || !isShift(insertion, insertion.getSourceType()))
    return false;
  OpBuilder b(op);
  double part = 1;
  double whole = 1;
  for (auto [size, destSize] :
       llvm::zip_equal(insertion.getMixedSizes(),
                       getSizes(b, op->getLoc(), insertion.getDest()))) {
    Index outer = toIndex(destSize);
    std::optional<int64_t> border = (outer - toIndex(size)).getConstant();
    part *= border ? outer.estimate() - static_cast<double>(*border) : 0;
    whole *= outer.estimate();
  }
  return whole >= 256 && part >= 0.75 * whole;
}

static bool isCheap(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  return generic && isPointwise(generic) && isHarmless(op) &&
         getCost(*generic.getBody()) <= 6 &&
         llvm::none_of(*generic.getBody(),
                       llvm::IsaPred<tensor::ExtractOp, scf::IfOp>) &&
         llvm::all_of(generic.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation();
         });
}

/// The insertion that `op` writes over, perhaps with its sign changed.
static Operation *getInsertionBelow(Operation *op) {
  Operation *below = cast<tensor::InsertSliceOp>(op).getDest().getDefiningOp();
  if (isCheap(below) && below->getNumOperands() == 2)
    below = below->getOperand(0).getDefiningOp();
  return coversMost(below) ? below : nullptr;
}

namespace {
class StencilBuilder final : public GenericBuilder {
public:
  StencilBuilder(OpBuilder &b, tensor::InsertSliceOp top, const OpSet &inlined)
      : GenericBuilder(b, top.getLoc(),
                       getSizes(b, top.getLoc(), top.getDest())),
        top(top), inlined(inlined) {}

  /// Null if it would take too much work for each element.
  Value build() {
    AffineMap identity = outer.getMultiDimIdentityMap(sizes.size());
    write(select(top, identity), identity, top.getResultType());
    return work > mostWork ? Value() : finish().front();
  }

private:
  static constexpr int64_t mostWork = 96;

  static AffineMap shift(AffineMap map, ArrayRef<int64_t> offsets, int sign) {
    SmallVector<AffineExpr> position(map.getResults());
    for (auto [expr, offset] : llvm::zip_equal(position, offsets))
      expr = expr + (sign * offset);
    return AffineMap::get(map.getNumDims(), 0, position, map.getContext());
  }

  /// Whether `map` lies in a box of the sizes `box`. Null if it always does.
  Value isInside(AffineMap map, ArrayRef<OpFoldResult> box) {
    Value inside;
    for (auto [expr, size] : llvm::zip_equal(map.getResults(), box)) {
      auto loop = dyn_cast<AffineDimExpr>(expr);
      if (loop && toIndex(sizes[loop.getPosition()]) == toIndex(size))
        continue;
      Value holds = arith::CmpIOp::create(
          inner, loc, arith::CmpIPredicate::ult, getCoordinate(expr, inner),
          getValueOrCreateConstantIndexOp(outer, loc, size));
      inside =
          inside ? arith::AndIOp::create(inner, loc, inside, holds) : holds;
    }
    return inside;
  }

  Value select(tensor::InsertSliceOp op, AffineMap map) {
    AffineMap own = shift(map, op.getStaticOffsets(), -1);
    Value element = read(op.getSource(), own);
    Value inside = isInside(own, op.getMixedSizes());
    if (!inside)
      return element;
    Value below = read(op.getDest(), map);
    return arith::SelectOp::create(inner, loc, inside, element, below);
  }

  Value load(Value tensor, AffineMap map) {
    Value inside = isInside(map, getSizes(outer, loc, tensor));
    if (!inside)
      return GenericBuilder::readTensor(tensor, map);
    SmallVector<Value> position = getCoordinates(map, inner);
    auto extract = [&](OpBuilder &b, Location) {
      Value element = tensor::ExtractOp::create(b, loc, tensor, position);
      scf::YieldOp::create(b, loc, element);
    };
    auto skip = [&](OpBuilder &b, Location) {
      Value zero = arith::ConstantOp::create(
          outer, loc, b.getZeroAttr(getElementTypeOrSelf(tensor)));
      scf::YieldOp::create(b, loc, zero);
    };
    return scf::IfOp::create(inner, loc, inside, extract, skip).getResult(0);
  }

  Value readTensor(Value tensor, AffineMap map) override {
    Operation *op = tensor.getDefiningOp();
    if (isShift(op))
      return read(
          op->getOperand(0),
          shift(map, cast<tensor::ExtractSliceOp>(op).getStaticOffsets(), 1));
    if (++work > mostWork || !inlined.contains(op))
      return load(tensor, map);
    if (auto insertion = dyn_cast<tensor::InsertSliceOp>(op))
      return select(insertion, map);
    auto generic = cast<linalg::GenericOp>(op);
    AffineMap written = generic.getIndexingMapsArray().back();
    return compute(generic, inversePermutation(written).compose(map)).front();
  }

  tensor::InsertSliceOp top;
  const OpSet &inlined;
  int64_t work = 0;
};
} // namespace

void fuseStencils(Block &block) {
  // An op is inlined if nothing but the stacks needs it.
  SetVector<Operation *> tops;
  OpSet inlined;
  for (Operation &op : llvm::reverse(block)) {
    if (Operation *below = coversMost(&op) ? getInsertionBelow(&op) : nullptr) {
      if (!inlined.contains(&op))
        tops.insert(&op);
      inlined.insert(below);
    } else if ((isCheap(&op) || isShift(&op)) &&
               llvm::all_of(op.getUsers(), [&](Operation *user) {
                 return inlined.contains(user) || tops.contains(user);
               })) {
      inlined.insert(&op);
    }
  }
  IRRewriter rewriter(block.getParent()->getContext());
  for (Operation *top : tops) {
    rewriter.setInsertionPoint(top);
    if (Value result =
            StencilBuilder(rewriter, cast<tensor::InsertSliceOp>(top), inlined)
                .build())
      rewriter.replaceAllOpUsesWith(top, result);
  }
}

} // namespace mlir::tad::cpu
