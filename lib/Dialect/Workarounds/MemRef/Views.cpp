// Views of buffers, lowered in place of `--expand-strided-metadata`:
//
//   %view = memref.subview, memref.expand_shape or memref.collapse_shape %x
// ->
//   %base, %offset, %sizes, %strides = memref.extract_strided_metadata %x
//   (arith ops that compute the offset, sizes and strides of the view)
//   %view = memref.reinterpret_cast %base

#include "Dialect/IR/Compatibility.h"
#include "Dialect/Workarounds/MemRef.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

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

/// Judges by the sizes alone, where `getDroppedDims` looks at the strides too.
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

/// `values`, with an attribute in place of each that is static in `stated`.
static SmallVector<OpFoldResult>
preferStatic(Builder &b, ArrayRef<int64_t> stated, ValueRange values) {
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
  auto metadata =
      memref::ExtractStridedMetadataOp::create(b, op.getViewSource());
  auto [fromStrides, fromOffset] = from.getStridesAndOffset();
  Layout view = getLayout(
      b, op,
      {materialize(b, preferStatic(b, fromOffset, metadata.getOffset()))[0],
       materialize(b, preferStatic(b, from.getShape(), metadata.getSizes())),
       materialize(b, preferStatic(b, fromStrides, metadata.getStrides()))});
  auto [strides, offset] = to.getStridesAndOffset();
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, to, metadata.getBaseBuffer(), preferStatic(b, offset, view.offset)[0],
      preferStatic(b, to.getShape(), view.sizes),
      preferStatic(b, strides, view.strides)));
  op.erase();
}

/// `SubViewOp::getDroppedDims` tells dimensions of size 1 apart by their
/// strides. Where those are dynamic it picks the wrong one, and the fold of a
/// `memref.dim` of this view crashes:
///
///   memref.subview %x[0, 0, 0] [1, %n, 1] [1, 1, 1]
///       : memref<?x?x?xf64, strided<[?, ?, ?]>> to memref<1x?xf64, ...>
///
/// Reproducer: MemRef/ambiguous-subview.mlir
void workarounds::expandAmbiguousSubviews(ModuleOp module) {
#if !TENSORAD_FIXED_IN(23)
  module.walk([](memref::SubViewOp op) {
    if (!findDroppedDims(op).empty() &&
        llvm::is_contained(op.getType().getShape(), 1))
      expandView(op);
  });
#endif
}

/// Upstream crashes on an expansion into two dynamic sizes. It also gives a
/// collapse the stride of the last dimension that is not statically 1. Here
/// that is 1, but must be 4 when there is one column:
///
///   memref.collapse_shape %x [[0, 1]] : memref<?x?xf64, strided<[4, 1]>>
///
/// Reproducer: MemRef/dynamic-views.mlir
void workarounds::expandViews(ModuleOp module) {
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<memref::CollapseShapeOp, memref::ExpandShapeOp,
              memref::SubViewOp>([](auto view) { expandView(view); });
  });
}
