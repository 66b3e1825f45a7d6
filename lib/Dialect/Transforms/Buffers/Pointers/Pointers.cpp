// Pointers to numbers or to arrays of them, on the stack, on the heap or as
// arguments. Each is a view of rank 0 of a flat buffer.

#include "Dialect/Transforms/Buffers/Contents.h"
#include "Dialect/Transforms/Buffers/Lifter.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

std::pair<Type, int64_t> Lifter::flatten(Type type) {
  int64_t count = 1;
  while (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    count *= int64_t(array.getNumElements());
    type = array.getElementType();
  }
  return {type, count};
}

/// The bytes from one value of `type` in an array to the next.
static int64_t getStride(const DataLayout &layout, Type type) {
  return int64_t(llvm::alignTo(layout.getTypeSize(type).getKnownMinValue(),
                               layout.getTypeABIAlignment(type)));
}

static int64_t getFieldOffset(const DataLayout &layout,
                              LLVM::LLVMStructType record, size_t field) {
  uint64_t offset = 0, end = 0;
  for (Type type : record.getBody().take_front(field + 1)) {
    offset = record.isPacked()
                 ? end
                 : llvm::alignTo(end, layout.getTypeABIAlignment(type));
    end = offset + getStride(layout, type);
  }
  return int64_t(offset);
}

/// How many elements of type `to` fill `bytes`. Null if that is not a whole
/// number.
static OpFoldResult countElements(ImplicitLocOpBuilder &b, OpFoldResult bytes,
                                  Type to) {
  if (getWidth(to) == 1)
    return bytes;
  if (std::optional<int64_t> constant = getConstantIntValue(bytes))
    return *constant % getWidth(to) == 0 ? divide(b, bytes, getWidth(to))
                                         : OpFoldResult();
  Value width = arith::ConstantIndexOp::create(b, getWidth(to));
  Value rest = arith::RemSIOp::create(b, cast<Value>(bytes), width);
  cf::AssertOp::create(b, createIsCase(b, rest, 0),
                       "the pointer is not to the start of an element");
  return arith::DivSIOp::create(b, cast<Value>(bytes), width).getResult();
}

/// Until its element type is known, a buffer holds bytes.
Type Lifter::getPointee(Origin origin) {
  Type known = facts.pointees[origin];
  return known ? known : b.getI8Type();
}

View Lifter::liftPointerArgument(BlockArgument argument, Block &entry) {
  Origin origin = argument.getAsOpaquePointer();
  auto type = MemRefType::get(ShapedType::kDynamic, getPointee(origin));
  View view =
      allocate(origin, type,
               entry.addArgument(getContentsType(type), argument.getLoc()));
  view.dims.clear();
  return view;
}

void Lifter::notePointee(Value pointer, Type element) {
  if (!isLifted(pointer) || !element.isIntOrFloat())
    return;
  for (Buffer *buffer : getView(pointer).buffers) {
    for (Origin origin : buffer->origins) {
      auto pointee = facts.pointees.find(origin);
      if (pointee == facts.pointees.end() || pointee->second)
        continue;
      pointee->second = element;
      facts.changed = facts.foundPointee = true;
    }
  }
}

/// The elements that fill `bytes` from `pointer` on, if that is lifted.
std::optional<View> Lifter::getRun(Value pointer, Value bytes) {
  if (!isLifted(pointer) || getView(pointer).getBuffer()->isUndefined())
    return std::nullopt;
  View view = getView(pointer);
  OpFoldResult count = countElements(b, toIndex(b, lookUp(bytes)),
                                     view.getBuffer()->type.getElementType());
  if (!count)
    return std::nullopt;
  view.dims = {{count, {b.getIndexAttr(1)}}};
  return view;
}

bool Lifter::liftMemset(LLVM::MemsetOp op) {
  std::optional<View> run = getRun(op.getDst(), op.getLen());
  APInt byte;
  if (!run || op.getIsVolatile() ||
      !matchPattern(lookUp(op.getVal()), m_ConstantInt(&byte)))
    return false;
  Type element = run->getBuffer()->type.getElementType();
  APInt bits = APInt::getSplat(unsigned(8 * getWidth(element)), byte)
                   .trunc(element.getIntOrFloatBitWidth());
  auto real = dyn_cast<FloatType>(element);
  Value each = arith::ConstantOp::create(
      b, real ? TypedAttr(b.getFloatAttr(
                    real, APFloat(real.getFloatSemantics(), bits)))
              : b.getIntegerAttr(element, bits));
  setContents(*run,
              insertView(b, *run, getContents(*run),
                         createFilled(b, b.getLoc(), run->getSizes(), each)));
  return true;
}

bool Lifter::liftMemmove(Value target, Value source, Value bytes) {
  for (auto [one, other] : {std::pair(target, source), {source, target}})
    if (isLifted(other))
      if (Type element = getView(other).getBuffer()->type.getElementType();
          !element.isInteger(8))
        notePointee(one, element);
  std::optional<View> to = getRun(target, bytes), from = getRun(source, bytes);
  // clang copies the initializer of an array from a global.
  if (to && !isLifted(source)) {
    Value elements = readMemory(lookUp(source), to->dims[0].size,
                                to->getBuffer()->type.getElementType());
    setContents(*to, insertView(b, *to, getContents(*to), elements));
    return true;
  }
  if (!to || !from ||
      to->getBuffer()->type.getElementType() !=
          from->getBuffer()->type.getElementType())
    return false;
  from->dims = to->dims;
  Value elements = extractView(b, *from, getContents(*from));
  setContents(*to, insertView(b, *to, getContents(*to), elements));
  return true;
}

bool Lifter::liftOffset(LLVM::GEPOp op) {
  if (!isLifted(op.getBase()) || !isa<LLVM::LLVMPointerType>(op.getType()))
    return false;
  View view = getView(op.getBase());
  Type element = view.getBuffer()->type.getElementType();
  DataLayout layout = DataLayout::closest(op);
  // Only the steps that are not of whole elements need a check at run time.
  OpFoldResult count = b.getIndexAttr(0), bytes = count;
  Type outer = LLVM::LLVMArrayType::get(op.getElemType(), 0);
  for (auto index : op.getIndices()) {
    auto value = dyn_cast<Value>(index);
    OpFoldResult steps =
        value ? toIndex(b, lookUp(value))
              : b.getIndexAttr(cast<IntegerAttr>(index).getInt());
    if (auto record = dyn_cast<LLVM::LLVMStructType>(outer)) {
      size_t field = cast<IntegerAttr>(index).getInt();
      bytes =
          add(b, bytes, b.getIndexAttr(getFieldOffset(layout, record, field)));
      outer = record.getBody()[field];
      continue;
    }
    auto array = dyn_cast<LLVM::LLVMArrayType>(outer);
    outer = array ? array.getElementType() : getElementTypeOrSelf(outer);
    if (layout.getTypeSize(outer).isScalable())
      return false;
    int64_t stride = getStride(layout, outer), width = getWidth(element);
    if (stride % width == 0)
      count = add(b, multiply(b, steps, b.getIndexAttr(stride / width)), count);
    else
      bytes = add(b, multiply(b, steps, b.getIndexAttr(stride)), bytes);
  }
  OpFoldResult rest = countElements(b, bytes, element);
  if (!rest)
    return false;
  view.pad(b, 1);
  view.offsets[0] = add(b, add(b, count, rest), view.offsets[0]);
  bind(op.getResult(), view);
  return true;
}

std::string Lifter::explainPointerOp(Operation *op) {
  if (isa<LLVM::PtrToIntOp>(op))
    return ": an address may only be compared with another, or subtracted from "
           "it";
  if (!isa<LLVM::LoadOp, LLVM::StoreOp, LLVM::GEPOp, LLVM::MemcpyOp,
           LLVM::MemmoveOp>(op))
    return "";
  if (isa<LLVM::LoadOp, LLVM::StoreOp>(op) &&
      isa<LLVM::LLVMPointerType>(isa<LLVM::LoadOp>(op)
                                     ? op->getResult(0).getType()
                                     : op->getOperand(0).getType()))
    return ": a pointer is kept in memory; pass each array as an argument of "
           "its own";
  return ": all its accesses must be of one type, aligned and not volatile; "
         "give fields of different types an array each";
}

bool Lifter::liftPointerOp(Operation *op) {
  auto isUndefined = [&](Value pointer) {
    return isLifted(pointer) && getView(pointer).getBuffer()->isUndefined();
  };
  auto pointsTo = [&](Value pointer, Type element) {
    notePointee(pointer, element);
    return isLifted(pointer) &&
           getView(pointer).getBuffer()->type.getElementType() == element;
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      // Front ends store these in a variable that has no initializer.
      .Case<LLVM::UndefOp, LLVM::PoisonOp, ub::PoisonOp>([&](auto undefined) {
        Type type = undefined.getType();
        if (type.isIntOrIndexOrFloat())
          bind(op->getResult(0), createScalar(b, b.getLoc(), type, 0));
        return type.isIntOrIndexOrFloat();
      })
      .Case([&](LLVM::AllocaOp alloca) {
        auto [element, count] = flatten(alloca.getElemType());
        Origin origin = op->getResult(0).getAsOpaquePointer();
        if (isa<LLVM::LLVMStructType>(element)) {
          int64_t stride = getStride(DataLayout::closest(op), element);
          return allocateBytes(
              alloca,
              multiply(b, toIndex(b, lookUp(alloca.getArraySize())),
                       b.getIndexAttr(count * stride)),
              /*isZeroed=*/false);
        }
        if (!element.isIntOrFloat() || facts.memory.contains(origin))
          return false;
        OpFoldResult size =
            multiply(b, toIndex(b, lookUp(alloca.getArraySize())),
                     b.getIndexAttr(count));
        auto type = MemRefType::get(decomposeMixedValues(size).first, element);
        View view = allocate(origin, type, size, nullptr);
        view.dims.clear();
        bind(alloca.getResult(), view);
        return true;
      })
      .Case([&](LLVM::GEPOp gep) { return liftOffset(gep); })
      .Case([&](LLVM::LoadOp load) {
        if (isUndefined(load.getAddr()) && load.getType().isIntOrFloat()) {
          bind(load.getResult(),
               createScalar(b, b.getLoc(), load.getType(), 0));
          return true;
        }
        if (!pointsTo(load.getAddr(), load.getType()) || load.getVolatile_())
          return false;
        View view = getView(load.getAddr());
        bind(load.getResult(), extractElement(b, view, getContents(view), {}));
        return true;
      })
      .Case([&](LLVM::StoreOp store) {
        if (isUndefined(store.getAddr()))
          return true;
        if (!pointsTo(store.getAddr(), store.getValue().getType()) ||
            store.getVolatile_())
          return false;
        View view = getView(store.getAddr());
        setContents(view, insertElement(b, view, getContents(view), {},
                                        lookUp(store.getValue())));
        return true;
      })
      .Case([&](LLVM::MemsetOp memset) { return liftMemset(memset); })
      .Case<LLVM::MemcpyOp, LLVM::MemmoveOp>([&](auto copy) {
        return !copy.getIsVolatile() &&
               liftMemmove(copy.getDst(), copy.getSrc(), copy.getLen());
      })
      .Case<LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(
          [&](auto marker) { return isLifted(marker.getPtr()); })
      .Default([](Operation *) { return false; });
}

} // namespace mlir::tad::buffers
