// The ops that make a view or ask about one. They become index arithmetic.

#include "Lifter.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

static void scale(ImplicitLocOpBuilder &b, View::Dim &dim,
                  OpFoldResult factor) {
  for (OpFoldResult &step : dim.steps)
    step = multiply(b, step, factor);
}

/// `SubViewOp::getDroppedDims` may be wrong where strides are dynamic. Among
/// dimensions of size 1 the choice changes no element, so sizes are enough.
///
/// Reproducer: MemRef/ambiguous-subview.mlir
static View getSubview(ImplicitLocOpBuilder &b, memref::SubViewOp op,
                       const View &source, ArrayRef<OpFoldResult> offsets,
                       ArrayRef<OpFoldResult> sizes,
                       ArrayRef<OpFoldResult> strides) {
  auto dropped =
      computeRankReductionMask(op.getStaticSizes(), op.getType().getShape())
          .value_or(llvm::SmallDenseSet<unsigned>());
  View view = source;
  view.offsets = getPosition(b, source, offsets);
  view.dims.clear();
  for (auto [number, dim] : llvm::enumerate(source.dims)) {
    if (dropped.contains(number))
      continue;
    view.dims.push_back({sizes[number], dim.steps});
    scale(b, view.dims.back(), strides[number]);
  }
  return view;
}

static View expand(ImplicitLocOpBuilder &b, const View &source,
                   ArrayRef<ReassociationIndices> groups,
                   ArrayRef<OpFoldResult> sizes) {
  View view = source;
  // A source of rank 0 has no groups.
  view.dims.assign(sizes.size(), {b.getIndexAttr(1), {}});
  view.pad(b, 0);
  for (auto [group, whole] : llvm::zip_equal(groups, source.dims)) {
    view.dims[group.back()] = {sizes[group.back()], whole.steps};
    for (int64_t inner : llvm::reverse(llvm::drop_begin(group))) {
      view.dims[inner - 1] = {sizes[inner - 1], view.dims[inner].steps};
      scale(b, view.dims[inner - 1], sizes[inner]);
    }
  }
  return view;
}

/// Each group takes the steps of its last dimension whose size is not 1. That
/// is right if there is no other, or the buffer is flat.
static View collapse(ImplicitLocOpBuilder &b, const View &source,
                     ArrayRef<ReassociationIndices> groups) {
  View view = source;
  view.dims.clear();
  for (const ReassociationIndices &group : groups) {
    View::Dim whole = source.dims[group.front()];
    for (int64_t number : llvm::drop_begin(group)) {
      const View::Dim &inner = source.dims[number];
      if (isOneInteger(inner.size))
        continue;
      if (getConstantIntValue(inner.size) || isOneInteger(whole.size)) {
        whole.steps = inner.steps;
      } else {
        Value isUnit = createIsCase(b, cast<Value>(inner.size), 1);
        for (auto [step, other] : llvm::zip_equal(whole.steps, inner.steps))
          step = select(b, isUnit, step, other);
      }
      whole.size = multiply(b, whole.size, inner.size);
    }
    view.dims.push_back(whole);
  }
  return view;
}

/// Whether `op` does more than drop dimensions of size 1.
static bool mergesDims(memref::CollapseShapeOp op) {
  return llvm::any_of(op.getReassociationIndices(), [&](const auto &group) {
    return llvm::count_if(group, [&](int64_t dim) {
             return op.getSrcType().getDimSize(dim) != 1;
           }) > 1;
  });
}

/// The views that depend on where in memory the elements are.
std::optional<View> Lifter::liftReinterpretation(Operation *op, View view) {
  if (auto retyping = dyn_cast<memref::ViewOp>(op))
    return liftRetyping(retyping, view);
  requireFlat(view);
  if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    view.offsets[0] = add(b, view.base, lookUp(cast.getMixedOffsets())[0]);
    view.setStrides(b, lookUp(cast.getMixedSizes()),
                    lookUp(cast.getMixedStrides()));
    return view;
  }
  auto merge = cast<memref::CollapseShapeOp>(op);
  view = collapse(b, view, merge.getReassociationIndices());
  if (merge.getSrcType().getLayout().isIdentity()) {
    SmallVector<OpFoldResult> sizes = view.getSizes();
    view.setStrides(b, sizes, getRowMajorStrides(b, sizes));
  }
  return view;
}

/// Notes the bytes that a view of `element`s covers, and returns the buffer of
/// that type. Null if there is none, or some byte may have two types.
static Buffer *claimBytes(Buffer &bytes, Type element,
                          std::pair<int64_t, int64_t> range) {
  Buffer *claimed = nullptr;
  for (Buffer::Retyped &typed : bytes.retyped) {
    if (typed.buffer->type.getElementType() == element) {
      claimed = typed.buffer;
      typed.ranges.push_back(range);
      continue;
    }
    for (auto [begin, end] : typed.ranges)
      if (begin < range.second && range.first < end)
        return nullptr;
  }
  return claimed;
}

std::optional<View> Lifter::liftRetyping(memref::ViewOp op, View view) {
  Type element = op.getType().getElementType();
  if (!element.isIntOrIndexOrFloat() && !isa<ComplexType>(element))
    return std::nullopt;
  requireFlat(view);
  OpFoldResult shift = add(b, lookUp(op.getByteShift()), view.offsets[0]);
  SmallVector<OpFoldResult> sizes = getMixedValues(
      op.getType().getShape(), lookUp(op.getSizes()), b.getContext());
  view.setStrides(b, sizes, getRowMajorStrides(b, sizes));
  view.base = view.offsets[0] = shift;
  if (element.isInteger(8))
    return view;

  auto width = int64_t(DataLayout().getTypeSize(element));
  std::optional<int64_t> begin = getConstantIntValue(shift);
  if (begin && *begin % width != 0)
    return std::nullopt;
  view.base = view.offsets[0] = divide(b, shift, width);
  if (!begin) {
    Value rounded =
        materialize(b, multiply(b, view.base, b.getIndexAttr(width)));
    cf::AssertOp::create(b,
                         arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                               rounded, cast<Value>(shift)),
                         "the view does not start at a multiple of the size of "
                         "its elements");
  }
  int64_t end = begin && op.getType().hasStaticShape()
                    ? *begin + (op.getType().getNumElements() * width)
                    : std::numeric_limits<int64_t>::max();
  for (Buffer *&buffer : view.buffers) {
    for (Origin origin : buffer->origins)
      facts.changed |= facts.viewedAs[origin].insert(element);
    if (Buffer *typed = claimBytes(*buffer, element, {begin.value_or(0), end}))
      buffer = typed;
    else if (!facts.changed)
      obstruct(view, op,
               "gives a type to bytes that may hold values of another");
  }
  return view;
}

void Lifter::liftMetadata(memref::ExtractStridedMetadataOp op, View view) {
  auto isUsed = [](Value value) { return !value.use_empty(); };
  if (isUsed(op.getOffset()) || llvm::any_of(op.getStrides(), isUsed) ||
      (isUsed(op.getBaseBuffer()) &&
       llvm::any_of(op.getBaseBuffer().getUsers(), [](Operation *user) {
         return !isa<memref::DeallocOp, bufferization::DeallocOp>(user);
       })))
    requireFlat(view);
  view.pad(b, 1);
  OpFoldResult offset =
      add(b, view.offsets[0], multiply(b, view.base, b.getIndexAttr(-1)));
  bind(op.getOffset(), materialize(b, offset));
  for (auto [dim, size, stride] :
       llvm::zip(view.dims, op.getSizes(), op.getStrides())) {
    bind(size, materialize(b, dim.size));
    bind(stride, materialize(b, dim.steps[0]));
  }
  view.dims.clear();
  view.offsets[0] = view.base;
  bind(op.getBaseBuffer(), view);
}

bool Lifter::liftView(Operation *op) {
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return liftSelect(choice);
  if (op->getNumOperands() == 0 || !isLifted(op->getOperand(0)) ||
      op->getNumResults() == 0)
    return false;
  View source = getView(op->getOperand(0));
  if (auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(op)) {
    liftMetadata(metadata, source);
    return true;
  }
  using Result = std::optional<View>;
  Result view =
      llvm::TypeSwitch<Operation *, Result>(op)
          .Case<memref::CastOp, memref::MemorySpaceCastOp,
                memref::AssumeAlignmentOp>([&](Operation *) -> Result {
            // A cast of an unranked memref may claim any rank.
            auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
            if (type && size_t(type.getRank()) != source.dims.size())
              return std::nullopt;
            return source;
          })
          .Case([&](memref::SubViewOp subview) {
            return getSubview(b, subview, source,
                              lookUp(subview.getMixedOffsets()),
                              lookUp(subview.getMixedSizes()),
                              lookUp(subview.getMixedStrides()));
          })
          .Case([&](memref::TransposeOp transpose) {
            View permuted = source;
            for (auto [number, dim] : llvm::enumerate(permuted.dims))
              dim =
                  source
                      .dims[transpose.getPermutation().getDimPosition(number)];
            return permuted;
          })
          .Case([&](memref::ExpandShapeOp expansion) {
            return expand(b, source, expansion.getReassociationIndices(),
                          lookUp(expansion.getMixedOutputShape()));
          })
          .Case([&](memref::CollapseShapeOp merge) -> Result {
            if (mergesDims(merge))
              return liftReinterpretation(op, source);
            return collapse(b, source, merge.getReassociationIndices());
          })
          .Case<memref::ReinterpretCastOp, memref::ViewOp>(
              [&](Operation *) { return liftReinterpretation(op, source); })
          .Default([](Operation *) { return std::nullopt; });
  if (view)
    bind(op->getResult(0), *view);
  return view.has_value();
}

/// The ops that touch no element.
bool Lifter::liftQuery(Operation *op) {
  auto isView = [&](Value value) { return isLifted(value); };
  if (llvm::none_of(op->getOperands(), isView))
    return false;
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<memref::DeallocOp, memref::PrefetchOp>([](auto) { return true; })
      .Case([&](bufferization::DeallocOp dealloc) {
        if (!llvm::all_of(dealloc.getMemrefs(), isView))
          return false;
        // Nobody need free a value.
        for (Value isOwned : dealloc.getResults())
          bind(isOwned,
               Value(arith::ConstantOp::create(b, b.getBoolAttr(false))));
        return true;
      })
      .Case([&](memref::DistinctObjectsOp) {
        bind(op->getResults(), getLifted(op->getOperands()));
        return true;
      })
      .Case([&](memref::RankOp rank) {
        auto count = int64_t(getView(rank.getMemref()).dims.size());
        bind(rank.getResult(), materialize(b, b.getIndexAttr(count)));
        return true;
      })
      .Case([&](memref::DimOp dim) {
        Value index = lookUp(dim.getIndex());
        std::optional<int64_t> constant = getConstantIntValue(index);
        OpFoldResult size = b.getIndexAttr(0);
        for (auto [number, each] : llvm::enumerate(getSizes(dim.getSource()))) {
          if (constant == int64_t(number))
            size = each;
          else if (!constant)
            size = select(b, createIsCase(b, index, number), each, size);
        }
        bind(dim.getResult(), materialize(b, size));
        return true;
      })
      .Default([](Operation *) { return false; });
}

} // namespace mlir::tad::buffers
