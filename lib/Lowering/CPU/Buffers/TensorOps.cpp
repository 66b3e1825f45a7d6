// The ops of the `tensor` dialect. Most only make a new view.

#include "Bufferizer.h"
#include "Lowering/CPU/Fallback/Support.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tad::cpu {

static Indices getStaticSizes(Type type) {
  return Indices(cast<ShapedType>(type).getShape());
}

void Bufferizer::lower(arith::ConstantOp op) {
  auto type = cast<RankedTensorType>(op.getType());
  Type element = type.getElementType();
  if (type.getNumElements() == 0) {
    bind(op, View::uniform(element, nullptr, getStaticSizes(type)));
    return;
  }
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat) {
    bind(op, getGlobal(op.getValue()));
    return;
  }
  // `arith.constant` cannot give every scalar, such as a complex one.
  Value scalar =
      isKernelElementType(element)
          ? b.constant(splat.getSplatValue<TypedAttr>())
          : getElement(getGlobal(splat.resizeSplat(type.clone({1}))), Index(0));
  bind(op, View::uniform(element, scalar, getStaticSizes(type)));
}

View Bufferizer::getGlobal(TypedAttr elements) {
  auto type = cast<RankedTensorType>(elements.getType());
  auto memref = MemRefType::get(type.getShape(), type.getElementType());
  StringAttr &name = module.constants[elements];
  if (!name) {
    OpBuilder detached(b.getContext());
    name = module.symbols.insert(memref::GlobalOp::create(
        detached, b.getLoc(),
        "tad.constant." + std::to_string(module.constants.size()),
        b.getStringAttr("private"), memref, elements, /*constant=*/true,
        b.getI64IntegerAttr(bufferAlignment)));
  }
  return fromMemRef(memref::GetGlobalOp::create(b, memref, name.getValue()),
                    Buffer::Ownership::Borrowed);
}

void Bufferizer::lower(tensor::EmptyOp op) {
  bind(op, View::uniform(op.getType().getElementType(), nullptr,
                         getSizes(op.getType(), op.getDynamicSizes())));
}

void Bufferizer::lower(tensor::SplatOp op) {
  bind(op, View::uniform(op.getInput().getType(), scalars.lookup(op.getInput()),
                         getSizes(op.getType(), op.getDynamicSizes())));
}

void Bufferizer::lower(tensor::FromElementsOp op) {
  Type element = op.getType().getElementType();
  Indices sizes = getStaticSizes(op.getType());
  if (op->getNumOperands() == 1) {
    bind(op, View::uniform(element, scalars.lookup(op->getOperand(0)), sizes));
    return;
  }
  View view = allocate(element, sizes);
  for (auto [position, value] : llvm::enumerate(op.getElements()))
    store(scalars.lookup(value),
          {element, view.buffer->pointer, static_cast<int64_t>(position)});
  bind(op, std::move(view));
}

void Bufferizer::lower(tensor::DimOp op) {
  Index dim = getIndex(op.getIndex());
  Value result;
  for (auto [candidate, size] :
       llvm::enumerate(getView(op.getSource()).sizes)) {
    auto number = static_cast<int64_t>(candidate);
    if (dim.isConstant() && dim != number)
      continue;
    Value value = b.materialize(size);
    result = result ? arith::SelectOp::create(
                          b, b.compare(arith::CmpIPredicate::eq, dim, number),
                          value, result)
                    : value;
  }
  scalars.map(op.getResult(), result ? result : b.materialize(0));
}

void Bufferizer::lower(tensor::CastOp op) { bind(op, getView(op.getSource())); }

void Bufferizer::lower(tensor::ExtractOp op) {
  scalars.map(op.getResult(),
              getElement(getView(op.getTensor()),
                         getIndices(getAsOpFoldResult(op.getIndices()))));
}

void Bufferizer::lower(tensor::InsertOp op) {
  Value scalar = scalars.lookup(op.getScalar());
  if (getView(op.getDest()).getNumElements() == 1) {
    bind(op,
         View::uniform(scalar.getType(), scalar, getView(op.getDest()).sizes));
    return;
  }
  View view =
      getWritableView(op.getDest(), /*mustCoverBuffer=*/false,
                      [&](Value alias) { return isUntouched(alias, op); });
  store(scalar,
        view.getAccess().at(getIndices(getAsOpFoldResult(op.getIndices()))));
  bind(op, std::move(view));
}

SliceBounds
Bufferizer::getSliceBounds(OffsetSizeAndStrideOpInterface op) const {
  return {getIndices(op.getMixedOffsets()), getIndices(op.getMixedSizes()),
          getIndices(op.getMixedStrides())};
}

void Bufferizer::lower(tensor::ExtractSliceOp op) {
  bind(op, getView(op.getSource())
               .slice(getSliceBounds(op))
               .dropDims(op.getDroppedDims()));
}

View Bufferizer::getSlice(tensor::InsertSliceOp op, const View &dest) const {
  return dest.slice(getSliceBounds(op)).dropDims(op.getDroppedDims());
}

View Bufferizer::copyAroundSlice(tensor::InsertSliceOp op) {
  View dest = getView(op.getDest());
  SliceBounds slice = getSliceBounds(op);
  // Skipping the slice takes two copies for each dimension in place of one.
  constexpr double worthSeveralKernels = 4096;
  if (product(slice.sizes).estimate() <
          std::max(dest.getNumElements().estimate() / 4, worthSeveralKernels) ||
      llvm::any_of(slice.steps, [](const Index &step) { return step != 1; }))
    return copyToNewBuffer(dest);

  // The border is what lies before and after the slice in each dimension.
  View result = allocate(dest.type, dest.sizes);
  SliceBounds border{Indices(dest.sizes.size()), dest.sizes, slice.steps};
  for (size_t dim = 0; dim < dest.sizes.size(); ++dim) {
    auto narrow = [&](const Index &begin, const Index &end) {
      border.offsets[dim] = begin;
      border.sizes[dim] = end - begin;
    };
    Index end = slice.offsets[dim] + slice.sizes[dim];
    narrow(0, slice.offsets[dim]);
    copy(dest.slice(border), result.slice(border));
    narrow(end, dest.sizes[dim]);
    copy(dest.slice(border), result.slice(border));
    narrow(slice.offsets[dim], end);
  }
  return result;
}

void Bufferizer::lower(tensor::InsertSliceOp op) {
  if (views.contains(op))
    return; // The kernel that computed the source wrote it into the slice.
  Value dest = op.getDest();
  auto mayStay = [&](Value alias) {
    return (alias == op.getSource() && isLastReadBy(alias, op) &&
            getView(alias) == getSlice(op, getView(dest))) ||
           isUntouched(alias, op);
  };
  View result = isOnlyReadOnce(dest) && makeExclusive(dest, op, mayStay)
                    ? getView(dest)
                    : copyAroundSlice(op);
  copy(getView(op.getSource()), getSlice(op, result));
  bind(op, std::move(result));
}

void Bufferizer::lower(tensor::ExpandShapeOp op) {
  bind(op, getView(op.getSrc())
               .expand(op.getReassociationIndices(),
                       getIndices(op.getMixedOutputShape())));
}

void Bufferizer::lower(tensor::CollapseShapeOp op) {
  SmallVector<ReassociationIndices, 4> groups = op.getReassociationIndices();
  View source = getView(op.getSrc());
  std::optional<View> view = source.collapse(groups);
  if (!view)
    view = copyToNewBuffer(source).collapse(groups);
  assert(view && "a row-major view can be collapsed");
  bind(op, std::move(*view));
}

void Bufferizer::lower(tensor::ReshapeOp op) {
  Indices sizes;
  for (int64_t dim = 0; dim < op.getResultType().getRank(); ++dim) {
    Value size = getElement(getView(op.getShape()), Index(dim));
    if (!size.getType().isIndex())
      size = arith::IndexCastOp::create(b, b.getIndexType(), size);
    int64_t known = op.getResultType().getDimSize(dim);
    sizes.push_back(ShapedType::isStatic(known) ? known : Index::of(size));
  }
  View source = getView(op.getSource());
  if (source.buffer && !source.isContiguous())
    source = copyToNewBuffer(source);
  bind(op, source.reshape(sizes));
}

} // namespace mlir::tad::cpu
