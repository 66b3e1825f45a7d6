// Pointers to numbers or to arrays of them, from `llvm.alloca` or as arguments.
// Each is a view of rank 0 of a flat buffer.

#include "Contents.h"
#include "Lifter.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

/// The innermost type of nested arrays, and how many of it they hold.
static std::pair<Type, int64_t> flatten(Type type) {
  int64_t count = 1;
  while (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    count *= int64_t(array.getNumElements());
    type = array.getElementType();
  }
  return {type, count};
}

static OpFoldResult toIndex(ImplicitLocOpBuilder &b, Value integer) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return b.getIndexAttr(*constant);
  return arith::IndexCastOp::create(b, b.getIndexType(), integer).getResult();
}

/// How many elements of type `to` take the room of `count` of type `from`. LLVM
/// counts every constant offset in bytes. Null if that is not a whole number.
static OpFoldResult convertCount(ImplicitLocOpBuilder &b, OpFoldResult count,
                                 Type from, Type to) {
  if (from == to)
    return count;
  auto getWidth = [](Type type) {
    return int64_t(llvm::PowerOf2Ceil(DataLayout().getTypeSize(type)));
  };
  OpFoldResult bytes = multiply(b, count, b.getIndexAttr(getWidth(from)));
  if (std::optional<int64_t> constant = getConstantIntValue(bytes))
    return *constant % getWidth(to) == 0 ? divide(b, bytes, getWidth(to))
                                         : OpFoldResult();
  Value width = arith::ConstantIndexOp::create(b, getWidth(to));
  Value rest = arith::RemSIOp::create(b, cast<Value>(bytes), width);
  cf::AssertOp::create(b, createIsCase(b, rest, 0),
                       "the pointer is not to the start of an element");
  return arith::DivSIOp::create(b, cast<Value>(bytes), width).getResult();
}

/// Until its element type is known, the buffer holds bytes.
View Lifter::liftPointerArgument(BlockArgument argument, Block &entry) {
  Origin origin = argument.getAsOpaquePointer();
  Type known = facts.pointees[origin];
  auto type =
      MemRefType::get(ShapedType::kDynamic, known ? known : b.getI8Type());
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
  OpFoldResult count = convertCount(b, toIndex(b, lookUp(bytes)), b.getI8Type(),
                                    view.getBuffer()->type.getElementType());
  if (!count)
    return std::nullopt;
  view.dims = {{count, {b.getIndexAttr(1)}}};
  return view;
}

bool Lifter::liftMemset(LLVM::MemsetOp op) {
  std::optional<View> run = getRun(op.getDst(), op.getLen());
  if (!run || op.getIsVolatile() || !isZeroInteger(lookUp(op.getVal())))
    return false;
  Value zero =
      createScalar(b, b.getLoc(), run->getBuffer()->type.getElementType(), 0);
  setContents(*run,
              insertView(b, *run, getContents(*run),
                         createFilled(b, b.getLoc(), run->getSizes(), zero)));
  return true;
}

bool Lifter::liftMemmove(Value target, Value source, Value bytes) {
  for (auto [one, other] : {std::pair(target, source), {source, target}})
    if (isLifted(other))
      if (Type element = getView(other).getBuffer()->type.getElementType();
          !element.isInteger(8))
        notePointee(one, element);
  std::optional<View> to = getRun(target, bytes), from = getRun(source, bytes);
  if (!to || !from ||
      to->getBuffer()->type.getElementType() !=
          from->getBuffer()->type.getElementType())
    return false;
  from->dims = to->dims;
  Value elements = extractView(b, *from, getContents(*from));
  setContents(*to, insertView(b, *to, getContents(*to), elements));
  return true;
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
      .Case([&](LLVM::GEPOp gep) {
        Type unit = flatten(gep.getElemType()).first;
        if (!isLifted(gep.getBase()) || !unit.isIntOrFloat() ||
            !isa<LLVM::LLVMPointerType>(gep.getType()))
          return false;
        View view = getView(gep.getBase());
        Type stepped = gep.getElemType();
        OpFoldResult count = b.getIndexAttr(0);
        for (auto index : gep.getIndices()) {
          auto value = dyn_cast<Value>(index);
          OpFoldResult steps =
              value ? toIndex(b, lookUp(value))
                    : b.getIndexAttr(cast<IntegerAttr>(index).getInt());
          count = add(
              b, multiply(b, steps, b.getIndexAttr(flatten(stepped).second)),
              count);
          if (auto array = dyn_cast<LLVM::LLVMArrayType>(stepped))
            stepped = array.getElementType();
        }
        count = convertCount(b, count, unit,
                             view.getBuffer()->type.getElementType());
        if (!count)
          return false;
        view.pad(b, 1);
        view.offsets[0] = add(b, count, view.offsets[0]);
        bind(gep.getResult(), view);
        return true;
      })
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
