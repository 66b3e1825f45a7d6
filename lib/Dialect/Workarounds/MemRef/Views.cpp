#include "Dialect/Workarounds/MemRef.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {

LogicalResult expandStridedCopy(memref::CopyOp copy,
                                PatternRewriter &rewriter) {
  auto isContiguous = [](Type type) {
    auto ranked = dyn_cast<MemRefType>(type);
    return ranked && (ranked.getLayout().isIdentity() ||
                      (ranked.hasStaticShape() && ranked.getNumElements() > 0 &&
                       memref::isStaticShapeAndContiguousRowMajor(ranked)));
  };
  if (llvm::all_of(copy->getOperandTypes(), isContiguous) ||
      !llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return failure();
  Location loc = copy.getLoc();
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      rewriter, loc, memref::getMixedSizes(rewriter, loc, copy.getSource()));
  SmallVector<Value> zeros(sizes.size(),
                           arith::ConstantIndexOp::create(rewriter, loc, 0));
  SmallVector<Value> ones(sizes.size(),
                          arith::ConstantIndexOp::create(rewriter, loc, 1));
  scf::buildLoopNest(
      rewriter, loc, zeros, sizes, ones,
      [&](OpBuilder &b, Location, ValueRange at) {
        Value element = memref::LoadOp::create(b, loc, copy.getSource(), at);
        memref::StoreOp::create(b, loc, element, copy.getTarget(), at);
      });
  rewriter.eraseOp(copy);
  return success();
}

namespace {
/// Where the elements of a view lie in its buffer.
struct Layout {
  Value offset;
  SmallVector<Value> sizes, strides;
};
} // namespace

static SmallVector<Value> materialize(ImplicitLocOpBuilder &b,
                                      ArrayRef<OpFoldResult> values) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), values);
}

static auto findDroppedDims(memref::SubViewOp op) {
  return computeRankReductionMask(op.getStaticSizes(), op.getType().getShape())
      .value_or(llvm::SmallDenseSet<unsigned>());
}

static Layout getLayout(ImplicitLocOpBuilder &b, memref::SubViewOp op,
                        const Layout &source) {
  Layout view{source.offset, {}, {}};
  auto dropped = findDroppedDims(op);
  SmallVector<Value> starts = materialize(b, op.getMixedOffsets());
  SmallVector<Value> sizes = materialize(b, op.getMixedSizes());
  SmallVector<Value> steps = materialize(b, op.getMixedStrides());
  for (auto [dim, stride] : llvm::enumerate(source.strides)) {
    view.offset = arith::AddIOp::create(
        b, view.offset, arith::MulIOp::create(b, starts[dim], stride));
    if (dropped.contains(dim))
      continue;
    view.sizes.push_back(sizes[dim]);
    view.strides.push_back(arith::MulIOp::create(b, steps[dim], stride));
  }
  return view;
}

static Layout getLayout(ImplicitLocOpBuilder &b, memref::ExpandShapeOp op,
                        const Layout &source) {
  Layout view{source.offset, materialize(b, op.getMixedOutputShape()), {}};
  // A source of rank 0 has no groups.
  view.strides.assign(view.sizes.size(), arith::ConstantIndexOp::create(b, 1));
  for (auto [group, innermost] :
       llvm::zip_equal(op.getReassociationIndices(), source.strides)) {
    view.strides[group.back()] = innermost;
    for (int64_t dim : llvm::reverse(llvm::drop_begin(group)))
      view.strides[dim - 1] =
          arith::MulIOp::create(b, view.strides[dim], view.sizes[dim]);
  }
  return view;
}

static Layout getLayout(ImplicitLocOpBuilder &b, memref::CollapseShapeOp op,
                        const Layout &source) {
  Layout view{source.offset, {}, {}};
  Value one = arith::ConstantIndexOp::create(b, 1);
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Value size = source.sizes[group.front()];
    Value stride = source.strides[group.front()];
    for (int64_t dim : llvm::drop_begin(group)) {
      size = arith::MulIOp::create(b, size, source.sizes[dim]);
      // A dimension of size 1 may have any stride.
      Value isUnit = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                           source.sizes[dim], one);
      stride = arith::SelectOp::create(b, isUnit, stride, source.strides[dim]);
    }
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  }
  return view;
}

/// `values`, with the numbers that a type states in place of those it knows.
static SmallVector<OpFoldResult> asStated(Builder &b, ArrayRef<int64_t> stated,
                                          ValueRange values) {
  SmallVector<OpFoldResult> mixed;
  for (auto [number, value] : llvm::zip_equal(stated, values))
    mixed.push_back(ShapedType::isDynamic(number)
                        ? OpFoldResult(value)
                        : OpFoldResult(b.getIndexAttr(number)));
  return mixed;
}

template <typename Op>
static void expandView(Op op) {
  MemRefType from = cast<MemRefType>(op.getViewSource().getType());
  MemRefType to = op.getType();
  if (!from.isStrided() || !to.isStrided())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto held = memref::ExtractStridedMetadataOp::create(b, op.getViewSource());
  auto [fromStrides, fromOffset] = from.getStridesAndOffset();
  Layout view =
      getLayout(b, op,
                {materialize(b, asStated(b, fromOffset, held.getOffset()))[0],
                 materialize(b, asStated(b, from.getShape(), held.getSizes())),
                 materialize(b, asStated(b, fromStrides, held.getStrides()))});
  auto [strides, offset] = to.getStridesAndOffset();
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, to, held.getBaseBuffer(), asStated(b, offset, view.offset)[0],
      asStated(b, to.getShape(), view.sizes),
      asStated(b, strides, view.strides)));
  op.erase();
}

void expandAmbiguousSubviews(ModuleOp module) {
  module.walk([](memref::SubViewOp op) {
    if (!findDroppedDims(op).empty() &&
        llvm::is_contained(op.getType().getShape(), 1))
      expandView(op);
  });
}

void expandViews(ModuleOp module) {
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<memref::CollapseShapeOp, memref::ExpandShapeOp,
              memref::SubViewOp>([](auto view) { expandView(view); });
  });
}

} // namespace mlir::tad
