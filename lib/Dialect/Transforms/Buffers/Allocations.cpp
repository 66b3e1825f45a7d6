// The ops that make a buffer.

#include "Contents.h"
#include "Lifter.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

bool Lifter::canLift(Origin origin, Type type, Operation *op) {
  auto ranked = dyn_cast<MemRefType>(type);
  if (!ranked)
    obstruct(origin, op, "has a buffer of unknown rank");
  else if (!TensorType::isValidElementType(ranked.getElementType()) ||
           !hasZeroAndSum(ranked.getElementType()))
    obstruct(origin, op, "has a buffer whose elements are not numbers");
  return !facts.memory.contains(origin);
}

Buffer *Lifter::addBuffer(Origin origin, ArrayRef<OpFoldResult> sizes,
                          Type element) {
  Buffer &buffer = buffers.emplace_back();
  buffer.origins.insert(origin);
  buffer.sizes.assign(sizes);
  buffer.type =
      RankedTensorType::get(decomposeMixedValues(sizes).first, element);
  return &buffer;
}

/// Whether the static strides of `type` give two elements one address, or are
/// interleaved so that they might.
static bool overlapsItself(MemRefType type) {
  if (!type.isStrided() || llvm::is_contained(type.getShape(), 0))
    return false;
  SmallVector<std::pair<int64_t, int64_t>> dims;
  for (auto [stride, size] :
       llvm::zip_equal(type.getStridesAndOffset().first, type.getShape()))
    if (ShapedType::isStatic(stride) && size != 1)
      dims.emplace_back(std::abs(stride),
                        ShapedType::isStatic(size) ? size : 1);
  llvm::sort(dims);
  int64_t last = 0;
  for (auto [stride, size] : dims) {
    if (stride <= last)
      return true;
    last += stride * (size - 1);
  }
  return false;
}

namespace {
/// Where the elements of a memref are in a flat buffer.
struct Layout {
  OpFoldResult offset, length;
  SmallVector<OpFoldResult> strides;
};
} // namespace

/// Whoever passes a memref may choose what its type leaves dynamic. We choose
/// no offset and no gaps.
static std::optional<Layout> chooseLayout(ImplicitLocOpBuilder &b,
                                          MemRefType type,
                                          ArrayRef<OpFoldResult> sizes) {
  if (type.getLayout().isIdentity()) {
    SmallVector<OpFoldResult> strides = getRowMajorStrides(b, sizes);
    return Layout{b.getIndexAttr(0),
                  sizes.empty() ? b.getIndexAttr(1)
                                : multiply(b, strides[0], sizes[0]),
                  strides};
  }
  if (!type.isStrided())
    return std::nullopt;
  auto [strides, offset] = type.getStridesAndOffset();
  Layout layout{b.getIndexAttr(ShapedType::isStatic(offset) ? offset : 0),
                b.getIndexAttr(0), SmallVector<OpFoldResult>(sizes.size())};
  for (auto [stride, size, chosen] :
       llvm::zip_equal(strides, sizes, layout.strides)) {
    if (ShapedType::isDynamic(stride))
      continue;
    if (stride < 0)
      return std::nullopt;
    chosen = b.getIndexAttr(stride);
    layout.length = add(b, layout.length, multiply(b, chosen, size));
  }
  if (llvm::none_of(strides, [](int64_t stride) { return stride > 0; }))
    layout.length = b.getIndexAttr(1);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (layout.strides[dim])
      continue;
    layout.strides[dim] = layout.length;
    layout.length = multiply(b, layout.length, sizes[dim]);
  }
  layout.length = add(b, layout.length, layout.offset);
  return layout;
}

View Lifter::allocate(Origin origin, MemRefType type,
                      ArrayRef<OpFoldResult> sizes, Value tensor) {
  bool isFlat = type.getRank() == 1 && type.getLayout().isIdentity();
  std::optional<Layout> layout;
  if (!isFlat && facts.flat.contains(origin))
    layout = chooseLayout(b, type, sizes);
  Buffer *buffer = addBuffer(origin, layout ? ArrayRef(layout->length) : sizes,
                             type.getElementType());
  buffer->isFlat = isFlat || layout;
  buffer->overlapsItself = overlapsItself(type);
  View view = View::getWhole(b, buffer, buffer->sizes);
  if (layout) {
    view.offsets = {layout->offset};
    view.setStrides(b, sizes, layout->strides);
  }

  // Zeroing a large buffer could cost more than the trip or call that uses it.
  constexpr int64_t kFewElements = 64;
  bool isLarge = !buffer->type.hasStaticShape() ||
                 buffer->type.getNumElements() > kFewElements;
  Value contents;
  if (!tensor && isLarge && (scope->isInLoop() || isInSpecialization) &&
      !facts.readInBulk.contains(origin)) {
    facts.uninitialized.insert(origin);
    contents = createEmpty(b, b.getLoc(), buffer->sizes, type.getElementType());
    contents = castTo(b, b.getLoc(), contents, buffer->type);
  } else if (!tensor || buffer->isScalar() ||
             (layout && !type.getLayout().isIdentity())) {
    contents = createInitialContents(b, *buffer);
    if (tensor)
      contents = insertView(b, view, contents, tensor);
  } else {
    if (layout)
      tensor = createReshape(b, b.getLoc(), tensor, buffer->sizes);
    contents = castTo(b, b.getLoc(), tensor, buffer->type);
  }
  scope->define(buffer, contents);

  // Bytes that start with contents cannot be given another type.
  if (tensor || !isFlat)
    return view;
  for (Type element : facts.viewedAs.lookup(origin)) {
    auto width = int64_t(DataLayout().getTypeSize(element));
    Buffer *typed = addBuffer(origin, divide(b, sizes[0], width), element);
    typed->isFlat = true;
    scope->define(typed, createInitialContents(b, *typed));
    buffer->retyped.push_back({typed});
  }
  return view;
}

View Lifter::allocate(Origin origin, MemRefType type, Value tensor) {
  return allocate(origin, type, tensor::getMixedSizes(b, b.getLoc(), tensor),
                  tensor);
}

/// Lifting `cf` passes poison for a memref or a pointer that a path does not
/// define. It must be a view to meet one.
bool Lifter::liftPoison(Operation *op) {
  Value result = op->getResult(0);
  Origin origin = result.getAsOpaquePointer();
  facts.optional.insert(origin);
  auto type = isa<LLVM::LLVMPointerType>(result.getType())
                  ? MemRefType::get({}, b.getI8Type())
                  : dyn_cast<MemRefType>(result.getType());
  if (!type || !canLift(origin, type, op))
    return false;
  Buffer *buffer = addBuffer(origin, {}, type.getElementType());
  buffer->isFlat = true;
  scope->define(buffer, createInitialContents(b, *buffer));
  SmallVector<OpFoldResult> sizes(type.getRank(), b.getIndexAttr(0));
  bind(result, View::getWhole(b, buffer, sizes));
  return true;
}

bool Lifter::liftAllocation(Operation *op) {
  if (isa<ub::PoisonOp, LLVM::PoisonOp, LLVM::UndefOp>(op))
    return liftPoison(op);
  if (isa<memref::GetGlobalOp, LLVM::AddressOfOp>(op)) {
    auto get = dyn_cast<memref::GetGlobalOp>(op);
    auto *found = globals->find(program.getSymbols().lookup(
        get ? get.getName() : cast<LLVM::AddressOfOp>(op).getGlobalName()));
    if (found != globals->end())
      bind(op->getResult(0), found->second);
    return found != globals->end();
  }
  if (!isa<memref::AllocOp, memref::AllocaOp, memref::ReallocOp,
           bufferization::CloneOp, bufferization::ToBufferOp>(op))
    return false;
  Value result = op->getResult(0);
  Origin origin = result.getAsOpaquePointer();
  if (!canLift(origin, result.getType(), op))
    return false;
  auto type = cast<MemRefType>(result.getType());
  auto getResultSizes = [&](ValueRange dynamic) {
    return getMixedValues(type.getShape(), lookUp(dynamic), b.getContext());
  };
  if (isa<memref::ReallocOp>(op) && !isLifted(op->getOperand(0))) {
    obstruct(origin, op, "resizes a buffer that stays memory");
    return false;
  }
  View view =
      llvm::TypeSwitch<Operation *, View>(op)
          .Case<memref::AllocOp, memref::AllocaOp>([&](auto alloc) {
            if (!alloc.getSymbolOperands().empty() &&
                facts.flat.contains(origin))
              obstruct(origin, op,
                       "has a layout with symbols, whose addresses are used");
            return allocate(origin, type,
                            getResultSizes(alloc.getDynamicSizes()), nullptr);
          })
          .Case([&](memref::ReallocOp realloc) {
            View old = getView(realloc.getSource());
            View grown = allocate(
                origin, type, getResultSizes(op->getOperands().drop_front()),
                nullptr);
            View kept = grown;
            Value before = materialize(b, old.dims[0].size);
            Value after = materialize(b, grown.dims[0].size);
            kept.dims[0].size = old.dims[0].size =
                arith::MinUIOp::create(b, before, after).getResult();
            setContents(kept,
                        insertView(b, kept, getContents(kept),
                                   extractView(b, old, getContents(old))));
            return grown;
          })
          .Case([&](bufferization::CloneOp clone) {
            return allocate(origin, type, getSizes(clone.getInput()),
                            read(clone.getInput()));
          })
          .Case([&](bufferization::ToBufferOp toBuffer) {
            Value tensor = lookUp(toBuffer.getTensor());
            return allocate(
                origin, type,
                castTo(b, b.getLoc(), tensor, getContentsType(type)));
          });
  bind(result, view);
  return true;
}

} // namespace mlir::tad::buffers
